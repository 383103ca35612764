#pragma once

#include "kernels/common/protect.h"
#include "kernels/cpu/operand_sums.h"

namespace abft {

// Tests the tiles of a GEMM that needs attention, and the lines of those that do. Repairs what it can.
class TileSearch {
 public:
  // What is known of the whole GEMM.
  struct Known {
    const double* block_w_sums;   // [row block][K]
    const double* x_sums;         // K
    const double* row_sums;       // M
    const double* row_checksums;  // M, or null. Only for a GEMM that is one tile.
  };

  void examine(const GemmJob& job, Attention attention, Known known);

 private:
  void sum_columns(const GemmJob& job, Attention attention, Span columns, Known& known);
  void test_lines(const GemmJob& job, Attention why, const Check& tile, const Known& known);
  void repair(const GemmJob& job, const Tile& tile);

  // Scratch space, kept between calls.
  BlockSums block_sums_;
  AlignedSums disturbed_x_sums_;
  AlignedSums row_sums_;
  AlignedSums column_sums_;
  AlignedSums checksums_;
  std::vector<Line> rows_;
  std::vector<Line> columns_;
  std::vector<std::uint8_t> tries_;
};

}  // namespace abft
