#pragma once

#include "kernels/common/protect.h"

// Jou and Abraham's weighted checksums, which locate an error within its column.
//
// Beside its plain sum, a column has one with the weights 1, 2, 3 and so on. A single error e in place p
// moves the first by e and the second by p·e, so the ratio of the two deviations is p. Each column of a tile
// can thus lose one value, where plain checksums allow only one faulty row or column in the whole tile.
namespace abft {

// Hardware takes the weighted checksum from βW, which is summed offline, and so it is charged as one dot
// product. Here it comes from W row by row, which gives the same number.
template <class Team>
ABFT_HD double weighted_checksum(const GemmJob& job, Span rows, int column) {
  const Gemm& gemm = job.gemm;
  Team::count(job.tally->lines_located, 1);
  Team::count(job.tally->cells_located, rows.size());
  double checksum = 0;
  for (int row = rows.begin; row < rows.end; ++row)
    checksum += (row - rows.begin + 1) * Team::running_sum(gemm, row, column, gemm.shape.k() - 1);
  if (!job.layer.has_faulty_checks()) return checksum;
  // Rows are not tested, so their stream of faults is free for this sum.
  Count flips = 0;
  const SumPair errors =
      errors_of_check<Team>(job, {Check::Level::row, {rows, {column, column + 1}}, nullptr, nullptr}, flips);
  Team::count(job.tally->extra_flips, flips);
  return checksum + errors.checksum - errors.output_sum;
}

// False where the two deviations do not point to a single value.
template <class Team>
ABFT_HD bool rebuild_by_weights(const GemmJob& job, Span rows, int column, const Line& line) {
  const Gemm& gemm = job.gemm;
  const double checksum = weighted_checksum<Team>(job, rows, column);
  // With the weights counted from one row, that row drops out, however wild its value is.
  const auto deviation_around = [&](int centre) {
    const double sum = Team::add_up(0.0, rows.begin, rows.end, [&](Index row) {
      return row == centre ? 0
                           : static_cast<double>(row - centre) * gemm.output(static_cast<int>(row), column);
    });
    return sum - (checksum - (centre - rows.begin + 1) * line.checksum);
  };
  // Inf and NaN give no ratio, but show themselves.
  int row = Team::lowest(rows, [&](int at) { return std::isfinite(gemm.output(at, column)) ? INFINITY : 0; });
  if (row < 0) {
    const double place = rint(deviation_around(rows.begin - 1) / line.deviation);
    if (std::isnan(place) || place < 1 || place > rows.size()) return false;
    row = rows.begin - 1 + static_cast<int>(place);
  }
  // Errors under T2 are tolerated, and have a weight of half the height at most, on average.
  if (exceeds(fabs(deviation_around(row)), 0.5 * rows.size() * job.layer.protection.line_threshold))
    return false;
  Team::store(gemm.output(row, column),
              static_cast<float>(rebuilt_from_column<Team>(gemm, rows, row, column, line.checksum)));
  return true;
}

// All values of a column that cannot be rebuilt are suspects.
template <class Team>
ABFT_HD void repair_by_weights(const GemmJob& job, TileLines tile) {
  const Span rows = tile.rows.span;
  Tally& tally = *job.tally;
  // Where W is an activation, βW cannot be summed offline.
  if (!job.gemm.shape.fixed_weight) Team::count(tally.lines_located, rows.size());
  int uncorrectable = 0;
  const auto repair = [&](int column) {
    if (rebuild_by_weights<Team>(job, rows, column, tile.columns[column]))
      return Team::count(tally.corrected, 1);
    ++uncorrectable;
    for (int row = rows.begin; row < rows.end; ++row) treat_as_uncorrectable<Team>(job, row, column);
  };
  Team::for_each_where(tile.columns.span, [&](int column) { return tile.columns[column].faulty; }, repair);
  Team::count(tally.uncorrectable_lines, uncorrectable);
  Team::count(tally.uncorrectable_tiles, uncorrectable > 0 ? 1 : 0);
}

}  // namespace abft
