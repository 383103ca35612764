#pragma once

#include <map>
#include <string>

#include "engine/protection/error_map.h"
#include "engine/protection/overhead.h"

// Works through ABFT on a product that is small enough to follow by hand.
namespace abft {

// A small product for teaching. Its operands are small multiples of 1/8, so every sum is exact.
struct Board {
  static constexpr int kSmallest = 2;
  static constexpr int kLargest = 8;
  using Cell = std::pair<int, int>;  // Row and column of Y.

  int size = 4;
  std::map<Cell, std::uint32_t> flips;  // The bits that are flipped in each cell.
  double t1 = 1;
  double t2 = 1;
  int block = 0;

  // A teacher's own operands, row by row. They fix the size. Empty: the built-in ones.
  std::vector<float> own_w;
  std::vector<float> own_x;

  float w(int row, int k) const;
  float x(int k, int column) const;
  double w_sum(Span rows, int k) const;
  double x_sum(int k, Span columns) const;

  // What the elements of a part of Y should add up to.
  double checksum(const Tile& part) const;

  bool operator==(const Board&) const = default;
};

inline Tile tile_of(Board::Cell cell) {
  return {{cell.first, cell.first + 1}, {cell.second, cell.second + 1}};
}

inline bool holds(const Tile& tile, Board::Cell cell) {
  return cell.first >= tile.rows.begin && cell.first < tile.rows.end && cell.second >= tile.columns.begin &&
         cell.second < tile.columns.end;
}

struct WorkedBoard {
  ErrorMap map;
  Tally tally;
  Cost cost;
};

double actual_sum(const ErrorMap& map, const Tile& part);  // Of its faulty elements.

// How far the sum of some faulty elements of a board is from their checksum.
double deviation_of(const ErrorMap& map, const Tile& part);

// Protects the product with the engine's own back end: `accurate`, or `block-approx` with the board's
// settings.
WorkedBoard work_through(const Board& board, bool approximate);

}  // namespace abft
