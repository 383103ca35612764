#include "engine/hardware/integer_rules.h"

#include <algorithm>

namespace abft {
namespace {

constexpr double kNeverReached = 0x1p52;
constexpr Bounds kAccumulator{std::numeric_limits<std::int32_t>::min(),
                              std::numeric_limits<std::int32_t>::max()};
constexpr int kSideWithoutTiles = 8;

Index steps_below(double value, int fraction_bits) {
  return static_cast<Index>(
      std::floor(std::clamp(std::ldexp(value, fraction_bits), -kNeverReached, kNeverReached)));
}

Bounds steps_within(const RangeTest& range, int fraction_bits) {
  return {std::max(-steps_below(-range.lowest, fraction_bits), kAccumulator.lowest),
          std::min(steps_below(range.highest, fraction_bits), kAccumulator.highest)};
}

// The values that a sum can take. They may pass 2^63, in a GEMM of any size.
struct Reach {
  __int128_t lowest;
  __int128_t highest;

  Reach times(Index terms) const { return {lowest * terms, highest * terms}; }
  Reach times(const Reach& other) const {
    const auto [low, high] = std::minmax(
        {lowest * other.lowest, lowest * other.highest, highest * other.lowest, highest * other.highest});
    return {low, high};
  }
  Reach minus(const Reach& other) const { return {lowest - other.highest, highest - other.lowest}; }

  int bits() const {
    int width = 1;
    for (__int128_t rest = std::max(highest, -lowest - 1); rest > 0; rest >>= 1) ++width;
    return width;
  }
};

}  // namespace

IntegerRules::IntegerRules(const ShippedLayer& layer)
    : m(layer.sizes[0]),
      k(layer.sizes[1]),
      n(layer.sizes[2]),
      weight_zero_point(layer.calibration.quantisation.weight_zero_point),
      input_zero_point(layer.calibration.quantisation.input_zero_point),
      stages(layer.protection) {
  const Scales held = layer.calibration.quantisation.held_as();
  const int of_sums = held.weight + held.input;
  gemm_threshold = steps_below(stages.gemm_threshold, of_sums);
  const bool is_one_tile = Tiling(GemmShape::plain(m, k, n), stages.block).count() == 1;
  tile_threshold = is_one_tile ? gemm_threshold : steps_below(stages.tile_threshold, of_sums);
  line_threshold = steps_below(stages.line_threshold, of_sums);
  weight_sum_limit = steps_below(stages.w_sum_limit, held.weight);
  input_sum_limit = steps_below(stages.x_sum_limit, held.input);
  blank = std::clamp(steps_below(stages.blank, of_sums), kAccumulator.lowest, kAccumulator.highest);
  const auto ranges = [&](int column) {
    return Ranges{steps_within(stages.range_in(column), of_sums),
                  steps_within(stages.plausible_in(column), of_sums)};
  };
  usual = ranges(1);
  in_first_column = ranges(0);
}

IntegerRules IntegerRules::of_a_tile() const {
  const Tiling tiling(GemmShape::plain(m, k, n), stages.checksums ? stages.block : kSideWithoutTiles);
  IntegerRules tile = *this;
  tile.m = tiling.rows.size;
  tile.n = tiling.columns.size;
  tile.stages.block = 0;
  tile.gemm_threshold = tile_threshold;
  tile.weight_sum_limit = tile.input_sum_limit = static_cast<Index>(kNeverReached);
  tile.in_first_column = usual;
  return tile;
}

OrderedJson steps_json(const IntegerRules& rules) {
  OrderedJson json{{"gemm_threshold", rules.gemm_threshold},
                   {"tile_threshold", rules.tile_threshold},
                   {"line_threshold", rules.line_threshold},
                   {"weight_sum_limit", rules.weight_sum_limit},
                   {"input_sum_limit", rules.input_sum_limit}};
  for (const auto& [prefix, ranges] :
       {std::pair{"", rules.usual}, std::pair{"first_column_", rules.in_first_column}}) {
    const std::string name = prefix;
    json.update({{name + "lowest", ranges.tested.lowest},
                 {name + "highest", ranges.tested.highest},
                 {name + "plausible_lowest", ranges.plausible.lowest},
                 {name + "plausible_highest", ranges.plausible.highest}});
  }
  json["blank"] = rules.blank;
  return json;
}

OrderedJson bits_json(const IntegerRules& rules) {
  const Reach weight{-128 - rules.weight_zero_point, 127 - rules.weight_zero_point};
  const Reach input{-128 - rules.input_zero_point, 127 - rules.input_zero_point};
  const Reach clean = weight.times(input).times(rules.k);
  const Reach output{kAccumulator.lowest, kAccumulator.highest};
  OrderedJson json{{"weight", weight.bits()}, {"input", input.bits()}, {"clean_output", clean.bits()}};
  const auto add_test = [&](const std::string& name, Index outputs) {
    json.update({{name + "_checksum", clean.times(outputs).bits()},
                 {name + "_output_sum", output.times(outputs).bits()},
                 {name + "_deviation", output.minus(clean).times(outputs).bits()}});
  };
  const IntegerRules tile = rules.of_a_tile();
  for (const auto& [name, area] : {std::pair{"gemm", &rules}, std::pair{"tile", &tile}}) {
    json[std::string(name) + "_weight_sum"] = weight.times(area->m).bits();
    json[std::string(name) + "_input_sum"] = input.times(area->n).bits();
    add_test(name, Index{area->m} * area->n);
  }
  add_test("line", std::max(tile.m, tile.n));
  return json;
}

}  // namespace abft
