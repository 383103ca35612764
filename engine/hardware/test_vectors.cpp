#include "engine/hardware/test_vectors.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace abft {
namespace {

using Outputs = std::vector<std::int32_t>;

class CaseMaker {
 public:
  CaseMaker(const IntegerRules& tile, const IntegerGemm& operands) : tile_(tile) {
    for (int row = 0; row < tile.m; ++row) {
      for (int column = 0; column < tile.n; ++column)
        clean_.push_back(exact_output(tile, operands, row, column));
    }
    if (tile.stages.range.enabled) allowed_ = tile.usual.tested;
  }

  std::vector<TestCase> make(std::uint64_t seed) {
    cases_.push_back({"no fault", clean_});
    for (const Index past : {0, 1}) {
      const std::string where = past > 0 ? "one step past" : "exactly at";
      if (tile_.stages.range.enabled) add_range_case(where, past);
      if (!tile_.stages.checksums) continue;
      for (const Index sign : {1, -1}) {
        const std::string side = where + (sign > 0 ? " +" : " -");
        add_tile_case("the tile " + side + "T1", sign * (tile_.tile_threshold + past));
        const Index deviation = sign * (tile_.line_threshold + past);
        add_line_case("a row " + side + "T2", {{0, 1}, {0, tile_.n}}, deviation);
        add_line_case("a column " + side + "T2", {{0, tile_.m}, {0, 1}}, deviation);
      }
    }
    std::mt19937_64 random(seed);
    while (std::ssize(cases_) < kCasesPerLayer) add_flips(random);
    return std::move(cases_);
  }

 private:
  static bool contains(const Tile& area, Index row, Index column) {
    return row >= area.rows.begin && row < area.rows.end && column >= area.columns.begin &&
           column < area.columns.end;
  }

  // Changes the chosen outputs until their errors add up to `wanted`. They end within the range, since the
  // range test would otherwise change them before the checksums see them.
  bool steer(Outputs& outputs, Index wanted,
             const std::function<bool(Index row, Index column)>& is_chosen) const {
    std::vector<Index> places;
    for (Index place = 0; place < std::ssize(outputs); ++place) {
      if (!is_chosen(place / tile_.n, place % tile_.n)) continue;
      places.push_back(place);
      outputs[place] = within_range(outputs[place]);
      wanted -= Index{outputs[place]} - clean_[place];
    }
    for (const Index place : places) {
      const std::int32_t moved = within_range(outputs[place] + wanted);
      wanted -= Index{moved} - std::exchange(outputs[place], moved);
    }
    return wanted == 0;
  }

  std::int32_t within_range(Index value) const {
    return static_cast<std::int32_t>(std::clamp(value, allowed_.lowest, allowed_.highest));
  }

  void add_range_case(const std::string& where, Index past) {
    for (const auto& [name, value] :
         {std::pair{"lowest", allowed_.lowest - past}, std::pair{"highest", allowed_.highest + past}}) {
      cases_.push_back({fmt::format("an output {} the {} value", where, name), clean_});
      cases_.back().outputs.front() = static_cast<std::int32_t>(value);
    }
  }

  void add_tile_case(const std::string& name, Index deviation) {
    Outputs outputs = clean_;
    if (steer(outputs, deviation, [](Index /*row*/, Index /*column*/) { return true; }))
      cases_.push_back({name, outputs});
  }

  // A line is tested only in a tile that fails, so the other outputs see to that.
  void add_line_case(const std::string& name, const Tile& line, Index deviation) {
    const Index failing = std::max(std::abs(deviation), tile_.tile_threshold + 1) * (deviation < 0 ? -1 : 1);
    Outputs outputs = clean_;
    if (steer(outputs, deviation, [&](Index row, Index column) { return contains(line, row, column); }) &&
        steer(outputs, failing - deviation,
              [&](Index row, Index column) { return !contains(line, row, column); }))
      cases_.push_back({name, outputs});
  }

  // In turn: one flip, two in a row, two in a column, and several anywhere.
  void add_flips(std::mt19937_64& random) {
    constexpr std::array kNames{"one flip", "two flips in a row", "two flips in a column", "five flips"};
    constexpr std::array kFlips{1, 2, 2, 5};
    constexpr int kLowestBit = 12;  // Lower ones seldom reach a threshold.
    const std::size_t kind = cases_.size() % kNames.size();
    cases_.push_back({kNames.at(kind), clean_});
    Count row = random() % tile_.m;
    Count column = random() % tile_.n;
    for (int flip = 0; flip < kFlips.at(kind); ++flip) {
      if (kind != 1) row = random() % tile_.m;
      if (kind != 2) column = random() % tile_.n;
      cases_.back().outputs[row * tile_.n + column] ^=
          static_cast<std::int32_t>(1U << (kLowestBit + random() % (32 - kLowestBit)));
    }
  }

  const IntegerRules& tile_;
  Bounds allowed_{std::numeric_limits<std::int32_t>::min(), std::numeric_limits<std::int32_t>::max()};
  Outputs clean_;
  std::vector<TestCase> cases_;
};

// In two's complement.
template <class Values>
std::string hex_lines(const Values& values, int per_line, int digits, int offset = 0) {
  std::string text;
  for (Index place = 0; const auto value : values) {
    const Count word = static_cast<Count>(Index{value} + offset) & ((Count{1} << 4 * digits) - 1);
    fmt::format_to(std::back_inserter(text), "{:0{}x}{}", word, digits, ++place % per_line == 0 ? '\n' : ' ');
  }
  return text;
}

}  // namespace

std::vector<TestCase> test_cases(const IntegerRules& tile, const IntegerGemm& operands, std::uint64_t seed) {
  return CaseMaker(tile, operands).make(seed);
}

std::map<std::string, std::string> vector_files(const IntegerRules& tile, IntegerGemm gemm,
                                                std::span<const TestCase> cases, const std::string& title) {
  std::map<std::string, std::string> files;
  for (const auto& [name, contents] :
       {std::pair{"weights", "W's codes, row by row"}, std::pair{"inputs", "X's codes, row by row"},
        std::pair{"outputs", "Y as the array gives it"}, std::pair{"settled", "Y after the range test"},
        std::pair{"repaired", "Y after all repairs"},
        std::pair{"alarms",
                  "the tile's alarm, its faulty rows, its faulty columns, and outputs out of range"}})
    files[name] = fmt::format("// ABFT Explorer, layer {}: {}.\n", title, contents);
  files["weights"] += hex_lines(gemm.w, tile.k, 2, tile.weight_zero_point);
  files["inputs"] += hex_lines(gemm.x, tile.n, 2, tile.input_zero_point);
  for (const TestCase& test : cases) {
    gemm.y = test.outputs;
    const IntegerFindings found = protect_integers(tile, gemm);
    const std::string heading = fmt::format("// Case {}: {}.\n", &test - cases.data(), test.name);
    files["outputs"] += heading + hex_lines(test.outputs, tile.n, 8);
    files["settled"] += heading + hex_lines(found.settled, tile.n, 8);
    files["repaired"] += heading + hex_lines(gemm.y, tile.n, 8);
    files["alarms"] +=
        fmt::format("{}{}\n{}{}{}", heading, found.tally.alarms, hex_lines(found.faulty_rows, tile.m, 1),
                    hex_lines(found.faulty_columns, tile.n, 1), hex_lines(found.out_of_range, tile.n, 1));
  }
  return files;
}

}  // namespace abft
