#pragma once

#include "kernels/common/gemm_view.h"

// A record of what the protector decided about each GEMM, tile, row and column of one sample. The window's
// error map is drawn from it, and so shows the protector's own decisions.
namespace abft {

enum class Verdict : std::uint8_t { passed, failed, poisoned };  // What was never tested counts as passed.

// Where each verdict lies in an array: GEMM by GEMM, the whole, then its tiles, their rows and their columns.
struct VerdictLayout {
  Tiling tiling;
  Index first = 0;

  ABFT_HD VerdictLayout(const GemmShape& shape, int block, int gemm) : tiling(shape, block) {
    first = gemm * per_gemm();
  }

  ABFT_HD Index per_gemm() const {
    return 1 + tiling.count() + rows() + Index{tiling.rows.count} * tiling.columns.extent;
  }

  // A row is told by any of its columns in the tile, and a column by any of its rows.
  ABFT_HD Index of_gemm() const { return first; }
  ABFT_HD Index of_tile(int row, int column) const {
    return first + 1 + Index{row / tiling.rows.size} * tiling.columns.count + column / tiling.columns.size;
  }
  ABFT_HD Index of_row(int row, int column) const {
    return first + 1 + tiling.count() + Index{column / tiling.columns.size} * tiling.rows.extent + row;
  }
  ABFT_HD Index of_column(int row, int column) const {
    return first + 1 + tiling.count() + rows() + Index{row / tiling.rows.size} * tiling.columns.extent +
           column;
  }

 private:
  ABFT_HD Index rows() const { return Index{tiling.columns.count} * tiling.rows.extent; }
};

}  // namespace abft
