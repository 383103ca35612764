#pragma once

#include <span>

#include "kernels/common/protect.h"
#include "kernels/cpu/operand_sums.h"

namespace abft {

// Tests the tiles of a GEMM that needs attention, and the lines of those that do. Repairs what it can.
class TileSearch {
 public:
  // What is known of the whole GEMM.
  struct Known {
    const double* block_w_sums;        // [row block][K]
    const double* x_sums;              // K
    std::span<const double> row_sums;  // [column block][M], or M over all columns.
    const double* row_checksums;       // M, or null. Only for a GEMM that is one tile.
  };

  void examine(const GemmJob& job, CheckReason reason, const Known& whole);

 private:
  const double* sum_inputs(const GemmJob& job, CheckReason reason, const Blocks& columns, Span blocks);
  const double* checksums_of_rows(const Gemm& gemm, Span rows, const double* x_sums, int vectors);
  const double* checksums_of_columns(Span columns, const double* w_sums, int vectors);
  void examine_columns(const GemmJob& job, CheckReason reason, const Tiling& tiling, Span columns,
                       const Known& known, const double* tile_checksums);
  void test_rows(const GemmJob& job, CheckReason why, const Check& tile, const double* checksums,
                 const double* sums);
  void test_columns(const GemmJob& job, CheckReason why, const Check& tile, const double* checksums);
  void repair(const GemmJob& job, const Tile& tile);

  Gemm inputs_;  // For its X, which may be unfolded.

  // Scratch space, kept between calls.
  Unfolding unfolding_;
  BlockSums block_sums_;
  AlignedSums x_sums_;
  AlignedSums row_sums_;
  AlignedSums column_sums_;
  AlignedSums tile_checksums_;
  AlignedSums row_checksums_;
  AlignedSums column_checksums_;
  std::vector<Line> rows_;
  std::vector<Line> columns_;
  std::vector<std::uint8_t> tries_;
};

}  // namespace abft
