#pragma once

#include <QString>

#include "engine/learn/lessons.h"

// The Learn page's sums, written out.
namespace abft {

QString number_text(double value);

// "αW · Xαᵀ = 3×2 + … = 12", for a cell, a row, a column or a tile of Y.
QString checksum_text(const Board& board, const Tile& part);
QString deviation_text(const Board& board, const ErrorMap& map, const Tile& part);
QString repair_text(const Board& board, const ErrorMap& map, Board::Cell cell);

// What the method does at a step, and what it has spent up to there.
QString account_of(const WorkedBoard& worked, Step step);
QString counter_text(const WorkedBoard& worked, Step step);

}  // namespace abft
