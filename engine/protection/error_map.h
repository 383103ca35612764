#pragma once

#include <span>
#include <vector>

#include "kernels/common/layer_job.h"

// What became of one GEMM, for showing to people. Unlike the protector, it may look at the clean result.
namespace abft {

enum class Fate : std::uint8_t { untouched, missed, corrected, replaced };

struct ErrorMap {
  int rows = 0;
  int columns = 0;
  std::vector<float> clean;  // Y before the faults, after them, and after the protector, each row by row.
  std::vector<float> faulty;
  std::vector<float> repaired;
  Protection protection;
  std::vector<Verdict> verdicts;  // As the protector recorded them for this GEMM.
  FaultSite site = FaultModel().site;

  Index at(int row, int column) const { return Index{row} * columns + column; }
  Tile whole() const { return {{0, rows}, {0, columns}}; }
  VerdictLayout layout() const { return {GemmShape::plain(rows, 1, columns), protection.block, 0}; }
  Tiling tiling() const { return layout().tiling; }

  Verdict verdict() const { return verdicts.at(layout().of_gemm()); }
  std::vector<Tile> searched_tiles() const;

  // The rows and columns of a searched tile that were over T2, each as a tile one element wide.
  std::vector<Tile> faulty_lines(const Tile& tile) const;
  Fate fate(int row, int column) const;
};

}  // namespace abft
