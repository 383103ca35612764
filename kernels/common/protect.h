#pragma once

#include "kernels/common/checksums.h"
#include "kernels/common/layer_job.h"

// ApproxABFT's decisions. Back ends supply the sums and call these; none of them sees the fault list.
namespace abft {

// Written so that NaN exceeds every threshold.
ABFT_HD inline bool exceeds(double deviation, double threshold) { return !(deviation <= threshold); }

ABFT_HD inline void charge_location(Tally& tally, const Tile& tile) {
  add_to(tally.lines_located, Count{0} + tile.rows.size() + tile.columns.size());
  add_to(tally.cells_located, Count{1} * tile.rows.size() * tile.columns.size());
}

struct Detection {
  double checksum = 0;    // αW·Xαᵀ
  double output_sum = 0;  // ΣY
  double largest_x_sum = 0;
  double largest_w_sum = 0;
};

// Tests a whole GEMM against T1. True if its tiles are to be examined.
ABFT_HD inline bool detect(const LayerJob& job, const Detection& found) {
  const double msd = fabs(found.checksum - found.output_sum);
  if (job.survey) job.survey->add_gemm(msd, found.largest_x_sum, found.largest_w_sum);
  const Protection& protection = job.protection;
  if (!protection.enabled) return false;

  Tally& tally = *job.tally;
  add_to(tally.checked, 1);
  const bool poisoned = exceeds(found.largest_x_sum, protection.x_sum_limit) ||
                        exceeds(found.largest_w_sum, protection.w_sum_limit);
  if (!poisoned && !exceeds(msd, protection.gemm_threshold)) return false;

  const GemmShape& shape = job.batch.first.shape;
  const Tiling tiling(shape, protection.block);
  add_to(tally.alarms, 1);
  if (tiling.count() > 1) add_to(tally.tiles_tested, tiling.count());
  if (!poisoned) return true;

  // A checker without this test would search every tile, so that is what the GEMM is charged.
  add_to(tally.poisoned, 1);
  add_to(tally.lines_located,
         Count{1} * shape.m * tiling.columns.count + Count{1} * shape.n() * tiling.rows.count);
  add_to(tally.cells_located, Count{1} * shape.m * shape.n());
  return false;
}

// Why a GEMM's tiles are looked at.
struct Attention {
  bool alarm = false;
  bool survey = false;
  ABFT_HD bool any() const { return alarm || survey; }
};

// Tests one tile against T1, and says why its rows and columns are to be checked.
ABFT_HD inline Attention test_tile(const LayerJob& job, Attention gemm, const Tiling& tiling,
                                   const Tile& tile, double checksum, double output_sum) {
  const double deviation = fabs(checksum - output_sum);
  if (gemm.survey) job.survey->add_tile(deviation);
  const bool fails = gemm.alarm && (tiling.count() == 1 || exceeds(deviation, job.protection.tile_threshold));
  if (fails) charge_location(*job.tally, tile);
  return {fails, gemm.survey};
}

struct Line {
  double checksum = 0;
  bool faulty = false;
};

// Tests one row or column of a tile against T2.
ABFT_HD inline Line test_line(const LayerJob& job, Attention tile, double checksum, double output_sum) {
  const double deviation = fabs(checksum - output_sum);
  if (tile.survey) job.survey->add_line(deviation);
  return {checksum, exceeds(deviation, job.protection.line_threshold)};
}

// Both are indexed by the row or column of Y.
struct TileLines {
  const Line* rows;
  const Line* columns;
};

struct Suspects {
  int rows = 0;
  int columns = 0;
  int last_row = 0;
};

ABFT_HD inline Suspects locate(Tally& tally, const Tile& tile, TileLines lines) {
  Suspects suspects;
  for (int row = tile.rows.begin; row < tile.rows.end; ++row) {
    if (!lines.rows[row].faulty) continue;
    ++suspects.rows;
    suspects.last_row = row;
  }
  for (int column = tile.columns.begin; column < tile.columns.end; ++column) {
    suspects.columns += lines.columns[column].faulty ? 1 : 0;
  }
  add_to(tally.faulty_lines, suspects.rows + suspects.columns);
  if (suspects.rows > 1 && suspects.columns > 1) {
    add_to(tally.uncorrectable_tiles, 1);
    add_to(tally.uncorrectable_lines, suspects.rows + suspects.columns);
  }
  return suspects;
}

// Repairs the suspects in one column of a tile. A value is rebuilt as the checksum minus the other
// elements, because adding back a deviation of 1e30 would destroy it.
template <class Math>
ABFT_HD void repair_column(const LayerJob& job, const Gemm& gemm, const Tile& tile, TileLines lines,
                           const Suspects& suspects, int column) {
  if (suspects.rows == 0 || !lines.columns[column].faulty) return;
  Tally& tally = *job.tally;
  if (suspects.rows == 1) {
    const int row = suspects.last_row;
    const double others = column_sum<Math>(gemm, {tile.rows.begin, row}, column) +
                          column_sum<Math>(gemm, {row + 1, tile.rows.end}, column);
    gemm.output(row, column) = static_cast<float>(lines.columns[column].checksum - others);
    return add_to(tally.corrected, 1);
  }
  const bool correctable = suspects.columns == 1;
  if (!correctable && job.protection.uncorrectable == Uncorrectable::ignore) {
    return add_to(tally.ignored, suspects.rows);
  }
  for (int row = tile.rows.begin; row < tile.rows.end; ++row) {
    if (!lines.rows[row].faulty) continue;
    double value = 0;
    if (correctable) {
      value = lines.rows[row].checksum - row_sum<Math>(gemm, row, {tile.columns.begin, column}) -
              row_sum<Math>(gemm, row, {column + 1, tile.columns.end});
    }
    gemm.output(row, column) = static_cast<float>(value);
  }
  add_to(correctable ? tally.corrected : tally.zeroed, suspects.rows);
}

}  // namespace abft
