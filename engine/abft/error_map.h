#pragma once

#include <vector>

#include "kernels/common/layer_job.h"

namespace abft {

enum class Fate : std::uint8_t { untouched, missed, corrected, zeroed };

// One GEMM's Y before the faults, after them, and after the protector, each row by row. It is for showing
// what happened, so unlike the protector it may look at the clean result.
struct ErrorMap {
  int rows = 0;
  int columns = 0;
  std::vector<float> clean;
  std::vector<float> faulty;
  std::vector<float> repaired;
  Protection protection;
  std::vector<float> in_range;  // After the range test. Empty: as `faulty`.
  FaultSite site = FaultSite::operations;

  Index at(int row, int column) const { return Index{row} * columns + column; }
  Tile whole() const { return {{0, rows}, {0, columns}}; }
  Tiling tiling() const { return {GemmShape::plain(rows, 1, columns), protection.block}; }

  // How far the sum of these elements is from their checksum, but for round-off and faults in the checks.
  double deviation(const Tile& part) const;
  bool raises_alarm() const;
  std::vector<Tile> searched_tiles() const;

  // The rows and columns of a searched tile that are over T2, each as a tile one element wide.
  std::vector<Tile> faulty_lines(const Tile& tile) const;
  Fate fate(int row, int column) const;
};

}  // namespace abft
