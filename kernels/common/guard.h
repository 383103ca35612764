#pragma once

#include "kernels/common/weighted.h"

// The two stages of `guarded`: the range test, and a search that the deviations guide.
namespace abft {

constexpr int kMostRangeAttempts = 6;
constexpr int kSearchStepsPerLine = 8;
constexpr int kMostTries = 8;  // Of one element in a search.

// The work before any checksum that each of so many GEMMs gets, whatever its faults.
ABFT_HD inline void charge_scan(Tally& tally, const Protection& protection, Count gemms) {
  add_to(tally.voted, protection.runs > 1 ? gemms : 0);
  add_to(tally.reruns, (protection.runs - 1) * gemms);
  add_to(tally.range_tested, protection.range.enabled ? gemms : 0);
}

// All that is counted for GEMMs that meet no fault and raise no alarm.
inline Tally tally_without_alarms(const Protection& protection, Count gemms) {
  Tally tally{.checked = protection.checksums ? gemms : 0};
  charge_scan(tally, protection, gemms);
  return tally;
}

// Each step looks at every line. In a tile as tall as a vocabulary, a line whose deviation is spread over
// many small errors would otherwise take hours.
ABFT_HD inline int most_search_steps(int lines) {
  constexpr int kMostLinesLookedAt = 1 << 27;
  return lines <= kMostLinesLookedAt / kSearchStepsPerLine / lines ? kSearchStepsPerLine * lines
                                                                   : kMostLinesLookedAt / lines;
}

// False for Inf and NaN, so those never stand.
ABFT_HD inline bool same_but_for_round_off(const Protection& protection, float a, float b) {
  return fabs(static_cast<double>(a) - b) <= protection.round_off + 0x1p-20 * smaller(fabsf(a), fabsf(b)) &&
         std::isfinite(a);
}

// Recomputes until a value is in range or has come out twice. One that does neither is replaced, and so is
// one that repeats but is not plausible.
template <class Team>
ABFT_HD void settle_out_of_range(const GemmJob& job, int row, int column) {
  const Protection& protection = job.layer.protection;
  Tally& tally = *job.tally;
  float& output = job.gemm.output(row, column);
  // The back ends' scans know only the usual range.
  if (protection.range_in(column).passes(output)) return;
  Team::count(tally.out_of_range, 1);
  if (protection.uncorrectable == Uncorrectable::ignore) return leave_unrepaired<Team>(job, 1);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array is host-only.
  float seen[kMostRangeAttempts + 1] = {output};
  for (int attempt = 1; protection.uncorrectable == Uncorrectable::recompute && attempt <= kMostRangeAttempts;
       ++attempt) {
    const float value = seen[attempt] = recompute<Team>(job, row, column, attempt);
    bool repeats = false;
    for (int earlier = 0; earlier < attempt; ++earlier)
      repeats = repeats || same_but_for_round_off(protection, value, seen[earlier]);
    if (!repeats && !protection.range_in(column).passes(value)) continue;
    if (!protection.plausible_in(column).passes(value)) break;
    if (same_but_for_round_off(protection, value, output)) return;
    Team::store(output, value);
    return Team::count(tally.corrected, 1);
  }
  replace<Team>(job, output, column);
}

// Works through a failing tile. Each step takes the line that deviates most, and recomputes the element on it
// whose crossing line agrees best with it. That also finds errors which cancel in the crossing line.
template <class Team>
class GuidedSearch {
 public:
  // `tries` is scratch space: a count for each element of the tile.
  ABFT_HD GuidedSearch(const GemmJob& job, TileLines lines, std::uint8_t* tries)
      : job_(job), tile_{lines.rows.span, lines.columns.span}, lines_(lines), tries_(tries) {}

  ABFT_HD void run() {
    const int lines = tile_.rows.size() + tile_.columns.size();
    Team::share_out(0, Index{tile_.rows.size()} * tile_.columns.size(), [&](Index at) { tries_[at] = 0; });
    for (int step = 0; step < most_search_steps(lines); ++step) {
      const int row = worst(lines_.rows);
      const int column = worst(lines_.columns);
      if (row < 0 && column < 0) return;
      const bool by_row = column < 0 || (row >= 0 && fabs(lines_.rows[row].deviation) >=
                                                         fabs(lines_.columns[column].deviation));
      Team::count(job_.tally->cells_located, lines);  // The comparisons, and two lines' new sums.
      const int crossing = likeliest(by_row, by_row ? row : column);
      if (crossing < 0) {
        Team::store((by_row ? lines_.rows[row] : lines_.columns[column]).faulty, false);
        flag_as_unrepaired<Team>(job_);
      } else {
        examine(by_row ? row : crossing, by_row ? crossing : column);
      }
    }
    flag_as_unrepaired<Team>(job_);
  }

 private:
  ABFT_HD static int worst(Lines lines) {
    return Team::lowest(lines.span,
                        [&](int at) { return lines[at].faulty ? -fabs(lines[at].deviation) : INFINITY; });
  }

  ABFT_HD std::uint8_t& tries(int row, int column) const {
    return tries_[Index{row - tile_.rows.begin} * tile_.columns.size() + column - tile_.columns.begin];
  }

  ABFT_HD int likeliest(bool by_row, int line) const {
    const double deviation = (by_row ? lines_.rows : lines_.columns)[line].deviation;
    const Lines crossing = by_row ? lines_.columns : lines_.rows;
    return Team::lowest(crossing.span, [&](int at) {
      // A value may come out wrong in the same way twice, so a try only makes an element less likely.
      const int tried = by_row ? tries(line, at) : tries(at, line);
      return tried == kMostTries ? INFINITY
                                 : fabs(crossing[at].deviation - deviation) + 0.4 * tried * fabs(deviation);
    });
  }

  // A new value stands if it brings its two lines closer to their checksums, or else if it comes out twice.
  ABFT_HD void examine(int row, int column) {
    const Protection& protection = job_.layer.protection;
    float& output = job_.gemm.output(row, column);
    const float before = output;
    const float value = recompute<Team>(job_, row, column, attempt_++);
    Team::store(tries(row, column), static_cast<std::uint8_t>(tries(row, column) + 1));
    if (same_but_for_round_off(protection, value, before)) return;

    Line& across = lines_.rows[row];
    Line& down = lines_.columns[column];
    Team::store(output, value);
    const Line new_across =
        line_of(protection, {across.checksum, row_sum<Team>(job_.gemm, row, tile_.columns)});
    const Line new_down =
        line_of(protection, {down.checksum, column_sum<Team>(job_.gemm, tile_.rows, column)});
    const bool closer =
        fabs(new_across.deviation) + fabs(new_down.deviation) < fabs(across.deviation) + fabs(down.deviation);
    const bool is_in_range = !protection.range.enabled || protection.range_in(column).passes(value);
    if (!(closer && is_in_range) &&
        !(protection.plausible_in(column).passes(value) &&
          same_but_for_round_off(protection, recompute<Team>(job_, row, column, attempt_++), value))) {
      return Team::store(output, before);
    }
    Team::store(across, new_across);
    Team::store(down, new_down);
    Team::count(job_.tally->corrected, 1);
  }

  const GemmJob& job_;
  Tile tile_;
  TileLines lines_;
  std::uint8_t* tries_;
  std::uint32_t attempt_ = kFirstAttemptInTile;
};

// Repairs a failing tile whose lines have been tested. Teams may split its columns among them, unless the
// search is guided or weighted.
template <class Team>
ABFT_HD void repair_tile(const GemmJob& job, TileLines tile, Span own_columns, std::uint8_t* tries) {
  const Suspects suspects = locate<Team>(tile);
  if (own_columns.begin == tile.columns.span.begin) {
    count_suspects<Team>(*job.tally, suspects);
    if (job.layer.verdicts) record_verdicts<Team>(job, tile);
  }
  if (job.layer.protection.guided) return GuidedSearch<Team>(job, tile, tries).run();
  if (job.layer.protection.weighted) return repair_by_weights<Team>(job, tile);
  if (suspects.rows == 0) return;
  Team::for_each_where(
      own_columns, [&](int column) { return tile.columns[column].faulty; },
      [&](int column) { repair_column<Team>(job, tile, suspects, column); });
}

}  // namespace abft
