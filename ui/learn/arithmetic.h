#pragma once

#include <QString>

#include "engine/learn/lessons.h"

// The Learn page's sums, written out, and the cells that they come from.
namespace abft {

QString number_text(double value);

// How one number comes about. The last row of W holds αW, and the last column of X holds Xαᵀ.
struct Derivation {
  QString arithmetic;
  Tile in_w;
  Tile in_x;
  Tile in_y;
};

// Of an entry of αW, or of Xαᵀ.
Derivation operand_sum(const Board& board, bool of_w, int k);

// Of a cell, a row, a column or a tile of Y.
Derivation checksum_of(const Board& board, const Tile& part);
Derivation deviation_from_checksum(const Board& board, const ErrorMap& map, const Tile& part);

// Of an element as it stands at a step.
Derivation element_at(const Board& board, const ErrorMap& map, Step step, Board::Cell cell);

// What the method does at a step, and what it has spent up to there.
QString account_of(const WorkedBoard& worked, Step step);
QString counter_text(const WorkedBoard& worked, Step step);

}  // namespace abft
