#pragma once

#include "kernels/common/check_faults.h"

// ApproxABFT's decisions. Back ends supply the sums and call these; none of them sees the fault list.
namespace abft {

constexpr std::uint32_t kFirstAttemptInTile = 16;  // The range test has those before it.

// Written so that NaN exceeds every threshold.
ABFT_HD inline bool exceeds(double deviation, double threshold) { return !(deviation <= threshold); }

ABFT_HD inline bool is_poisoned(const Protection& protection, double largest_x_sum, double largest_w_sum) {
  return exceeds(largest_x_sum, protection.x_sum_limit) || exceeds(largest_w_sum, protection.w_sum_limit);
}

ABFT_HD inline void charge_location(Tally& tally, const Tile& tile) {
  add_to(tally.lines_located, Count{0} + tile.rows.size() + tile.columns.size());
  add_to(tally.cells_located, Count{1} * tile.rows.size() * tile.columns.size());
}

struct Detection {
  Sides sides;  // αW·Xαᵀ and ΣY
  const double* w_sums = nullptr;
  const double* x_sums = nullptr;
  double largest_x_sum = 0;
  double largest_w_sum = 0;
};

ABFT_HD inline Tile whole_of(const GemmShape& shape) { return {{0, shape.m}, {0, shape.n()}}; }

// Tests a whole GEMM against T1. True if its tiles are to be examined.
ABFT_HD inline bool detect(const GemmJob& one, const Detection& found) {
  const LayerJob& job = one.layer;
  const Sides sides = with_faults(
      one, {Check::Level::gemm, whole_of(job.shape()), found.w_sums, found.x_sums}, found.sides, true);
  const double msd = fabs(sides.checksum - sides.output_sum);
  if (job.surveying != Surveying::none) job.survey->add_gemm(msd, found.largest_x_sum, found.largest_w_sum);
  const Protection& protection = job.protection;
  if (!protection.checksums) return false;

  Tally& tally = *job.tally;
  add_to(tally.checked, 1);
  const bool poisoned = is_poisoned(protection, found.largest_x_sum, found.largest_w_sum);
  if (!poisoned && !exceeds(msd, protection.gemm_threshold)) return false;

  const GemmShape& shape = job.shape();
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
ABFT_HD inline Attention test_tile(const GemmJob& job, Attention gemm, const Tiling& tiling,
                                   const Check& tile, Sides sides) {
  const LayerJob& layer = job.layer;
  if (tiling.count() > 1) sides = with_faults(job, tile, sides, gemm.alarm);
  const double deviation = fabs(sides.checksum - sides.output_sum);
  if (gemm.survey) layer.survey->add_tile(deviation);
  const bool fails =
      gemm.alarm && (tiling.count() == 1 || exceeds(deviation, layer.protection.tile_threshold));
  if (fails) charge_location(*layer.tally, tile.area);
  return {fails, gemm.survey};
}

struct Line {
  double checksum = 0;
  double deviation =
      0;  // With its sign. One that is not finite is huge instead, so that all can be compared.
  bool faulty = false;
};

ABFT_HD inline Line line_of(const Protection& protection, Sides sides) {
  const double deviation = sides.output_sum - sides.checksum;
  return {sides.checksum, std::isfinite(deviation) ? deviation : 1e300,
          exceeds(fabs(deviation), protection.line_threshold)};
}

// Tests one row or column of a tile against T2.
ABFT_HD inline Line test_line(const GemmJob& job, Attention tile, const Check& line, Sides sides) {
  sides = with_faults(job, line, sides, tile.alarm);
  if (tile.survey)
    job.layer.survey->add_line(fabs(sides.checksum - sides.output_sum),
                               job.layer.surveying == Surveying::histograms);
  return line_of(job.layer.protection, sides);
}

ABFT_HD inline Check row_check(int row, Span columns, const double* x_sums) {
  return {Check::Level::row, {{row, row + 1}, columns}, nullptr, x_sums};
}

ABFT_HD inline Check column_check(Span rows, int column, const double* w_sums) {
  return {Check::Level::column, {rows, {column, column + 1}}, w_sums, nullptr};
}

// Both are indexed by the row or column of Y.
struct TileLines {
  Line* rows;
  Line* columns;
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
ABFT_HD void repair_column(const GemmJob& job, const Tile& tile, TileLines lines, const Suspects& suspects,
                           int column) {
  if (suspects.rows == 0 || !lines.columns[column].faulty) return;
  const Gemm& gemm = job.gemm;
  const Uncorrectable action = job.layer.protection.uncorrectable;
  Tally& tally = *job.layer.tally;
  if (suspects.rows == 1) {
    const int row = suspects.last_row;
    const double others = column_sum<Math>(gemm, {tile.rows.begin, row}, column) +
                          column_sum<Math>(gemm, {row + 1, tile.rows.end}, column);
    gemm.output(row, column) = static_cast<float>(lines.columns[column].checksum - others);
    return add_to(tally.corrected, 1);
  }
  const bool correctable = suspects.columns == 1;
  if (!correctable && action == Uncorrectable::ignore) {
    return add_to(tally.ignored, suspects.rows);
  }
  for (int row = tile.rows.begin; row < tile.rows.end; ++row) {
    if (!lines.rows[row].faulty) continue;
    double value = 0;
    if (correctable) {
      value = lines.rows[row].checksum - row_sum<Math>(gemm, row, {tile.columns.begin, column}) -
              row_sum<Math>(gemm, row, {column + 1, tile.columns.end});
    } else if (action == Uncorrectable::recompute) {
      value = recompute<Math>(job, row, column, kFirstAttemptInTile);
    }
    gemm.output(row, column) = static_cast<float>(value);
  }
  if (correctable || action == Uncorrectable::zero)
    add_to(correctable ? tally.corrected : tally.zeroed, suspects.rows);
}

}  // namespace abft
