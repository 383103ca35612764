#include "engine/hardware/integer_check.h"

#include <algorithm>
#include <numeric>

#include "kernels/common/guard.h"

namespace abft {
namespace {

using Sums = std::vector<Index>;

Index largest_magnitude(const Sums& sums) {
  return std::abs(std::ranges::max(sums, {}, [](Index sum) { return std::abs(sum); }));
}

// Ties go to the even number.
Index nearest_quotient(Index dividend, Index divisor) {
  const Index quotient = dividend / divisor;
  const Index excess = 2 * std::abs(dividend % divisor) - std::abs(divisor);
  const bool rounds_away = excess > 0 || (excess == 0 && quotient % 2 != 0);
  return quotient + (!rounds_away ? 0 : (dividend < 0) == (divisor < 0) ? 1 : -1);
}

// A row or a column of a tile.
struct IntegerLine {
  int place = 0;
  Index deviation = 0;  // Its outputs' sum less its checksum.
  bool faulty = false;
};

using IntegerLines = std::vector<IntegerLine>;

class IntegerCheck {
 public:
  IntegerCheck(const IntegerRules& rules, IntegerGemm& gemm)
      : rules_(rules), action_(rules.stages.uncorrectable), gemm_(gemm) {}

  IntegerFindings run() {
    found_.out_of_range.resize(gemm_.y.size());
    found_.faulty_rows.resize(rules_.m);
    found_.faulty_columns.resize(rules_.n);
    for (int row = 0; rules_.stages.range.enabled && row < rules_.m; ++row) {
      for (int column = 0; column < rules_.n; ++column) test_range(row, column);
    }
    found_.settled = gemm_.y;
    if (rules_.stages.checksums) test_checksums();
    return std::move(found_);
  }

 private:
  Index place_of(int row, int column) const { return Index{row} * rules_.n + column; }
  std::int32_t& y(int row, int column) const { return gemm_.y[place_of(row, column)]; }

  std::int32_t recomputed(int row, int column) {
    ++tally_.recomputed;
    return exact_output(rules_, gemm_, row, column);
  }

  void replace(int row, int column) {
    const Bounds& range = rules_.ranges_in(column).tested;
    std::int32_t& output = y(row, column);
    if (action_ == Uncorrectable::ignore || (action_ == Uncorrectable::clamp && range.hold(output))) {
      ++tally_.ignored;
    } else if (action_ == Uncorrectable::clamp) {
      output = static_cast<std::int32_t>(std::clamp<Index>(output, range.lowest, range.highest));
      ++tally_.clamped;
    } else {
      output = static_cast<std::int32_t>(rules_.blank);
      ++tally_.zeroed;
    }
  }

  void give_up_on(int row, int column) {
    if (action_ != Uncorrectable::recompute) return replace(row, column);
    y(row, column) = recomputed(row, column);
  }

  // A value outside the range has to come out twice.
  void test_range(int row, int column) {
    const IntegerRules::Ranges& ranges = rules_.ranges_in(column);
    std::int32_t& output = y(row, column);
    if (ranges.tested.hold(output)) return;
    found_.out_of_range[place_of(row, column)] = true;
    ++tally_.out_of_range;
    if (action_ != Uncorrectable::recompute) return replace(row, column);
    const std::int32_t value = recomputed(row, column);
    if (value != output && !ranges.tested.hold(value)) ++tally_.recomputed;
    if (!ranges.plausible.hold(value)) return replace(row, column);
    tally_.corrected += value != output ? 1 : 0;
    output = value;
  }

  Sums weight_sums(Span rows) const {
    Sums sums(rules_.k);
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (Index k = 0; k < rules_.k; ++k) sums[k] += gemm_.w[row * rules_.k + k];
    }
    return sums;
  }

  Sums input_sums(Span columns) const {
    Sums sums(rules_.k);
    for (Index k = 0; k < rules_.k; ++k) {
      const auto first = gemm_.x.begin() + k * rules_.n;
      sums[k] = std::accumulate(first + columns.begin, first + columns.end, Index{0});
    }
    return sums;
  }

  Index deviation_of(const Tile& area, const Sums& of_weights, const Sums& of_inputs) const {
    Index sum = 0;
    for (int row = area.rows.begin; row < area.rows.end; ++row) {
      for (int column = area.columns.begin; column < area.columns.end; ++column) sum += y(row, column);
    }
    return sum - std::inner_product(of_weights.begin(), of_weights.end(), of_inputs.begin(), Index{0});
  }

  void test_checksums() {
    const GemmShape shape = GemmShape::plain(rules_.m, rules_.k, rules_.n);
    const Sums all_weights = weight_sums({0, rules_.m});
    const Sums all_inputs = input_sums({0, rules_.n});
    const bool poisoned = largest_magnitude(all_weights) > rules_.weight_sum_limit ||
                          largest_magnitude(all_inputs) > rules_.input_sum_limit;
    if (!poisoned &&
        std::abs(deviation_of(whole_of(shape), all_weights, all_inputs)) <= rules_.gemm_threshold)
      return;
    ++tally_.alarms;
    if (poisoned) return void(++tally_.poisoned);
    const Tiling tiling(shape, rules_.stages.block);
    std::vector<Sums> by_rows(tiling.rows.count);
    for (int block = 0; block < tiling.rows.count; ++block) by_rows[block] = weight_sums(tiling.rows[block]);
    for (int strip = 0; strip < tiling.columns.count; ++strip) {
      const Sums of_inputs = input_sums(tiling.columns[strip]);
      for (int block = 0; block < tiling.rows.count; ++block) {
        const Tile tile{tiling.rows[block], tiling.columns[strip]};
        if (std::abs(deviation_of(tile, by_rows[block], of_inputs)) > rules_.tile_threshold)
          search(tile, by_rows[block], of_inputs);
      }
    }
  }

  IntegerLine line_at(int place, Index deviation) const {
    return {place, deviation, std::abs(deviation) > rules_.line_threshold};
  }

  void search(const Tile& tile, const Sums& of_weights, const Sums& of_inputs) {
    IntegerLines rows;
    IntegerLines columns;
    for (int row = tile.rows.begin; !rules_.stages.weighted && row < tile.rows.end; ++row) {
      const Span own{row, row + 1};
      rows.push_back(line_at(row, deviation_of({own, tile.columns}, weight_sums(own), of_inputs)));
      if (rows.back().faulty) found_.faulty_rows[row] = true;
    }
    for (int column = tile.columns.begin; column < tile.columns.end; ++column) {
      const Span own{column, column + 1};
      columns.push_back(line_at(column, deviation_of({tile.rows, own}, of_weights, input_sums(own))));
      if (columns.back().faulty) found_.faulty_columns[column] = true;
    }
    if (rules_.stages.guided) return search_guided(rows, columns);
    const auto is_sound = [](const IntegerLine& line) { return !line.faulty; };
    std::erase_if(rows, is_sound);
    std::erase_if(columns, is_sound);
    for (const IntegerLine& column : columns) {
      if (rules_.stages.weighted) repair_by_weights(tile.rows, column);
      for (const IntegerLine& row : rows) {
        if (rows.size() > 1 && columns.size() > 1) {
          give_up_on(row.place, column.place);
        } else {
          rebuild(row.place, column.place, rows.size() == 1 ? column : row);
        }
      }
    }
  }

  void rebuild(int row, int column, const IntegerLine& from) {
    y(row, column) = static_cast<std::int32_t>(y(row, column) - from.deviation);
    ++tally_.corrected;
  }

  void repair_by_weights(Span rows, const IntegerLine& column) {
    Index weighted = 0;
    for (int row = rows.begin; row < rows.end; ++row)
      weighted += (row - rows.begin + 1) *
                  (Index{y(row, column.place)} - exact_output(rules_, gemm_, row, column.place));
    const Index place = nearest_quotient(weighted, column.deviation);
    if (place >= 1 && place <= rows.size() &&
        __int128_t{2} * std::abs(weighted - place * column.deviation) <=
            __int128_t{rows.size()} * rules_.line_threshold)
      return rebuild(rows.begin + static_cast<int>(place) - 1, column.place, column);
    for (int row = rows.begin; row < rows.end; ++row) give_up_on(row, column.place);
  }

  // As GuidedSearch has it. Of equal candidates, the first is taken.
  void search_guided(IntegerLines& rows, IntegerLines& columns) {
    const auto size_of = [](const IntegerLine& line) { return line.faulty ? std::abs(line.deviation) : -1; };
    std::map<Index, int> tries;
    const int steps = most_search_steps(static_cast<int>(rows.size() + columns.size()));
    for (int step = 0; step < steps; ++step) {
      IntegerLine& worst_row = *std::ranges::max_element(rows, {}, size_of);
      IntegerLine& worst_column = *std::ranges::max_element(columns, {}, size_of);
      const bool by_row = size_of(worst_row) >= size_of(worst_column);
      IntegerLine& worst = by_row ? worst_row : worst_column;
      if (!worst.faulty) return;
      const auto tries_at = [&](const IntegerLine& other) -> int& {
        return tries[by_row ? place_of(worst.place, other.place) : place_of(other.place, worst.place)];
      };
      IntegerLine& crossing =
          *std::ranges::min_element(by_row ? columns : rows, {}, [&](const IntegerLine& other) {
            const Index tried = tries_at(other);
            return std::pair(tried == kMostTries, 5 * std::abs(other.deviation - worst.deviation) +
                                                      2 * tried * std::abs(worst.deviation));
          });
      if (tries_at(crossing) == kMostTries) {
        worst.faulty = false;
        continue;
      }
      ++tries_at(crossing);
      examine(by_row ? worst : crossing, by_row ? crossing : worst);
    }
  }

  void examine(IntegerLine& row, IntegerLine& column) {
    const IntegerRules::Ranges& ranges = rules_.ranges_in(column.place);
    const std::int32_t value = recomputed(row.place, column.place);
    const Index change = Index{value} - y(row.place, column.place);
    if (change == 0) return;
    const bool closer = std::abs(row.deviation + change) + std::abs(column.deviation + change) <
                        std::abs(row.deviation) + std::abs(column.deviation);
    if (!closer || (rules_.stages.range.enabled && !ranges.tested.hold(value))) {
      if (!ranges.plausible.hold(value)) return;
      ++tally_.recomputed;
    }
    y(row.place, column.place) = value;
    for (IntegerLine* line : {&row, &column}) *line = line_at(line->place, line->deviation + change);
    ++tally_.corrected;
  }

  const IntegerRules& rules_;
  Uncorrectable action_;
  IntegerGemm& gemm_;
  IntegerFindings found_;
  Tally& tally_ = found_.tally;
};

}  // namespace

std::int32_t exact_output(const IntegerRules& rules, const IntegerGemm& gemm, int row, int column) {
  Index sum = 0;
  for (Index k = 0; k < rules.k; ++k)
    sum += Index{gemm.w[Index{row} * rules.k + k]} * gemm.x[k * rules.n + column];
  return static_cast<std::int32_t>(sum);
}

IntegerFindings protect_integers(const IntegerRules& rules, IntegerGemm& gemm) {
  return IntegerCheck(rules, gemm).run();
}

}  // namespace abft
