#pragma once

#include "engine/learn/board.h"

// Hides a fault for a student to find, and checks the answer.
namespace abft {

// Each number gives another. The wrong value stays of a size that does not give it away.
Board board_with_hidden_flip(unsigned number);

struct Marking {
  bool is_right = false;
  std::string remark;  // It points the way, but does not give the answer.
};

// For the student's claim that the cell should hold this value.
Marking mark_answer(const Board& board, Board::Cell cell, double value);

}  // namespace abft
