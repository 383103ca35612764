#pragma once

#include "kernels/common/check_faults.h"

// ApproxABFT's decisions. Back ends supply the sums and call these; none of them sees the fault list.
namespace abft {

constexpr std::uint32_t kFirstAttemptInTile = 16;  // The range test has those before it.

// Written so that NaN exceeds every threshold.
ABFT_HD inline bool exceeds(double deviation, double threshold) { return !(deviation <= threshold); }

// Once an earlier layer has passed on Inf or huge values, checksums say nothing. We call such a GEMM
// poisoned, and leave it unchanged.
ABFT_HD inline bool is_poisoned(const Protection& protection, double largest_x_sum, double largest_w_sum) {
  return exceeds(largest_x_sum, protection.x_sum_limit) || exceeds(largest_w_sum, protection.w_sum_limit);
}

// A cell stands for two additions, one along each side. Weighted checksums test one side only.
template <class Team>
ABFT_HD void charge_lines(Tally& tally, const Protection& protection, Count rows, Count columns,
                          Count cells) {
  Team::count(tally.lines_located, columns + (protection.weighted ? 0 : rows));
  Team::count(tally.cells_located, protection.weighted ? (cells + 1) / 2 : cells);
}

template <class Team>
ABFT_HD void charge_location(Tally& tally, const Protection& protection, const Tile& tile) {
  charge_lines<Team>(tally, protection, tile.rows.size(), tile.columns.size(),
                     Count{1} * tile.rows.size() * tile.columns.size());
}

// A search of every tile.
template <class Team>
ABFT_HD void charge_full_search(Tally& tally, const Protection& protection, const GemmShape& shape,
                                const Tiling& tiling) {
  charge_lines<Team>(tally, protection, Count{1} * shape.m * tiling.columns.count,
                     Count{1} * shape.n() * tiling.rows.count, Count{1} * shape.m * shape.n());
}

// The protection knows that this sample may come out wrong, so such an error is not a silent one.
template <class Team>
ABFT_HD void flag_as_unrepaired(const GemmJob& job) {
  const Unrepaired& samples = job.layer.unrepaired;
  if (samples.flags && Team::leads())
    samples.flags[job.layer.batch.sample_of(job.index) - samples.first_sample] = 1;
}

template <class Team>
ABFT_HD void leave_unrepaired(const GemmJob& job, Count values) {
  flag_as_unrepaired<Team>(job);
  Team::count(job.tally->ignored, values);
}

// What takes the place of a value that cannot be repaired.
ABFT_HD inline float replacement_for(const Protection& protection, float value, int column) {
  if (protection.uncorrectable != Uncorrectable::clamp || std::isnan(value)) return protection.blank;
  const RangeTest range = protection.range_in(column);
  return smaller(larger(value, range.lowest), range.highest);
}

template <class Team>
ABFT_HD void replace(const GemmJob& job, float& output, int column) {
  const Protection& protection = job.layer.protection;
  const bool clamps = protection.uncorrectable == Uncorrectable::clamp;
  if (clamps && protection.range_in(column).passes(output)) return leave_unrepaired<Team>(job, 1);
  flag_as_unrepaired<Team>(job);
  Team::store(output, replacement_for(protection, output, column));
  Team::count(clamps ? job.tally->clamped : job.tally->zeroed, 1);
}

struct Detection {
  SumPair compared;  // αW·Xαᵀ and ΣY
  const double* w_sums = nullptr;
  const double* x_sums = nullptr;
  double largest_x_sum = 0;
  double largest_w_sum = 0;
};

ABFT_HD inline Tile whole_of(const GemmShape& shape) { return {{0, shape.m}, {0, shape.n()}}; }

// Tests a whole GEMM against T1. True if its tiles are to be examined.
template <class Team>
ABFT_HD bool detect(const GemmJob& one, const Detection& found) {
  const LayerJob& job = one.layer;
  const SumPair compared = with_faults<Team>(
      one, {Check::Level::gemm, whole_of(job.shape()), found.w_sums, found.x_sums}, found.compared, true);
  const double msd = fabs(compared.checksum - compared.output_sum);
  if (job.surveying != Surveying::none && Team::leads())
    job.survey->add_gemm(msd, found.largest_x_sum, found.largest_w_sum);
  const Protection& protection = job.protection;
  if (!protection.checksums) return false;

  Tally& tally = *one.tally;
  Team::count(tally.checked, 1);
  const bool poisoned = is_poisoned(protection, found.largest_x_sum, found.largest_w_sum);
  if (!poisoned && !exceeds(msd, protection.gemm_threshold)) return false;

  const GemmShape& shape = job.shape();
  const Tiling tiling(shape, protection.block);
  Team::count(tally.alarms, 1);
  if (job.verdicts)
    Team::store(job.verdicts[one.verdict_layout().of_gemm()], poisoned ? Verdict::poisoned : Verdict::failed);
  if (tiling.count() > 1) Team::count(tally.tiles_tested, tiling.count());
  if (!poisoned) return true;

  // A checker without this test would search every tile, so that is what the GEMM is charged.
  Team::count(tally.poisoned, 1);
  flag_as_unrepaired<Team>(one);
  charge_full_search<Team>(tally, protection, shape, tiling);
  return false;
}

// Why a GEMM's tiles are looked at.
struct CheckReason {
  bool alarm = false;
  bool survey = false;
  ABFT_HD bool any() const { return alarm || survey; }
};

// Tests one tile against T1, and says why its rows and columns are to be checked.
template <class Team>
ABFT_HD CheckReason test_tile(const GemmJob& job, CheckReason gemm, const Tiling& tiling, const Check& tile,
                              SumPair compared) {
  const LayerJob& layer = job.layer;
  if (tiling.count() > 1) compared = with_faults<Team>(job, tile, compared, gemm.alarm);
  const double deviation = fabs(compared.checksum - compared.output_sum);
  if (gemm.survey && Team::leads()) layer.survey->add_tile(deviation);
  const bool fails =
      gemm.alarm && (tiling.count() == 1 || exceeds(deviation, layer.protection.tile_threshold));
  if (fails) charge_location<Team>(*job.tally, layer.protection, tile.area);
  return {fails, gemm.survey};
}

struct Line {
  double checksum = 0;
  // It has a sign. One that is not finite is huge instead, so that all can be compared.
  double deviation = 0;
  bool faulty = false;
};

ABFT_HD inline Line line_of(const Protection& protection, SumPair compared) {
  const double deviation = compared.output_sum - compared.checksum;
  return {compared.checksum, std::isfinite(deviation) ? deviation : 1e300,
          exceeds(fabs(deviation), protection.line_threshold)};
}

// Tests one row or column of a tile against T2.
template <class Team>
ABFT_HD Line test_line(const GemmJob& job, CheckReason tile, const Check& line, SumPair compared) {
  const bool is_tested = line.level != Check::Level::row || !job.layer.protection.weighted;
  compared = with_faults<Team>(job, line, compared, tile.alarm && is_tested);
  if (tile.survey && Team::leads())
    job.layer.survey->add_line(fabs(compared.checksum - compared.output_sum),
                               job.layer.surveying == Surveying::histograms);
  return is_tested ? line_of(job.layer.protection, compared) : Line();
}

ABFT_HD inline Check row_check(int row, Span columns, const double* x_sums) {
  return {Check::Level::row, {{row, row + 1}, columns}, nullptr, x_sums};
}

ABFT_HD inline Check column_check(Span rows, int column, const double* w_sums) {
  return {Check::Level::column, {rows, {column, column + 1}}, w_sums, nullptr};
}

// The rows or the columns of a tile, indexed as they are in Y.
struct Lines {
  Line* first;
  Span span;

  ABFT_HD Line& operator[](int line) const { return first[line - span.begin]; }
};

struct TileLines {
  Lines rows;
  Lines columns;
};

// How many of a tile's lines are faulty.
struct Suspects {
  int rows = 0;
  int columns = 0;

  // A suspect can be rebuilt from a line on which it is the only one.
  ABFT_HD bool are_rebuilt_from_columns() const { return rows == 1; }
  ABFT_HD bool are_rebuilt_from_rows() const { return rows != 1 && columns == 1; }
  ABFT_HD bool are_uncorrectable() const { return rows > 1 && columns > 1; }
};

template <class Team>
ABFT_HD Suspects locate(TileLines tile) {
  const auto faulty_among = [](Lines lines) {
    return Team::add_up(0, lines.span.begin, lines.span.end,
                        [&](Index line) { return lines[static_cast<int>(line)].faulty ? 1 : 0; });
  };
  return {faulty_among(tile.rows), faulty_among(tile.columns)};
}

template <class Team>
ABFT_HD void count_suspects(Tally& tally, Suspects suspects) {
  Team::count(tally.faulty_lines, suspects.rows + suspects.columns);
  if (!suspects.are_uncorrectable()) return;
  Team::count(tally.uncorrectable_tiles, 1);
  Team::count(tally.uncorrectable_lines, suspects.rows + suspects.columns);
}

template <class Team>
ABFT_HD void treat_as_uncorrectable(const GemmJob& job, int row, int column) {
  const Uncorrectable action = job.layer.protection.uncorrectable;
  float& output = job.gemm.output(row, column);
  if (action == Uncorrectable::ignore) return leave_unrepaired<Team>(job, 1);
  if (action != Uncorrectable::recompute) return replace<Team>(job, output, column);
  Team::store(output, recompute<Team>(job, row, column, kFirstAttemptInTile));
}

// A value is rebuilt as the checksum minus the other elements, because adding back a deviation of 1e30 would
// destroy it.
template <class Team>
ABFT_HD double rebuilt_from_column(const Gemm& gemm, Span rows, int row, int column, double checksum) {
  return checksum - (column_sum<Team>(gemm, {rows.begin, row}, column) +
                     column_sum<Team>(gemm, {row + 1, rows.end}, column));
}

// Repairs the suspects in one faulty column of a tile.
template <class Team>
ABFT_HD void repair_column(const GemmJob& job, TileLines tile, Suspects suspects, int column) {
  const Gemm& gemm = job.gemm;
  const Span rows = tile.rows.span;
  const Span columns = tile.columns.span;
  if (suspects.are_uncorrectable() && job.layer.protection.uncorrectable == Uncorrectable::ignore)
    return leave_unrepaired<Team>(job, suspects.rows);

  const auto repair = [&](int row) {
    if (suspects.are_uncorrectable()) return treat_as_uncorrectable<Team>(job, row, column);
    const double value =
        suspects.are_rebuilt_from_columns()
            ? rebuilt_from_column<Team>(gemm, rows, row, column, tile.columns[column].checksum)
            : tile.rows[row].checksum - row_sum<Team>(gemm, row, {columns.begin, column}) -
                  row_sum<Team>(gemm, row, {column + 1, columns.end});
    Team::store(gemm.output(row, column), static_cast<float>(value));
  };
  Team::for_each_where(rows, [&](int row) { return tile.rows[row].faulty; }, repair);
  if (!suspects.are_uncorrectable()) Team::count(job.tally->corrected, suspects.rows);
}

template <class Team>
ABFT_HD void record_verdicts(const GemmJob& job, TileLines tile) {
  const VerdictLayout layout = job.verdict_layout();
  const Span rows = tile.rows.span;
  const Span columns = tile.columns.span;
  Verdict* verdicts = job.layer.verdicts;
  Team::store(verdicts[layout.of_tile(rows.begin, columns.begin)], Verdict::failed);
  Team::share_out(0, rows.size() + columns.size(), [&](Index line) {
    const int row = rows.begin + static_cast<int>(line);
    const int column = columns.begin + row - rows.end;
    if (row < rows.end ? tile.rows[row].faulty : tile.columns[column].faulty)
      verdicts[row < rows.end ? layout.of_row(row, columns.begin) : layout.of_column(rows.begin, column)] =
          Verdict::failed;
  });
}

}  // namespace abft
