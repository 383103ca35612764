#include "engine/hardware/verilog_package.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/hardware/test_vectors.h"

namespace abft {
namespace {

constexpr const char* kOpening = R"(// ABFT Explorer: each int8 layer's protection, by the layer's number.
// Thresholds and ranges are in accumulator steps. Thresholds are rounded down, and ranges inwards.
// A test fails where |sum - checksum| > threshold, and an output passes where lowest <= y <= highest.
// Widths are of two's-complement numbers, with the operands' zero points subtracted.
package abft_config_pkg;
)";

OrderedJson settings_of(const ShippedLayer& layer) {
  const IntegerRules rules(layer);
  const IntegerRules tile = rules.of_a_tile();
  const Protection& stages = rules.stages;
  const auto flag = [](bool is_on) { return is_on ? 1 : 0; };
  OrderedJson json{{"m", rules.m},
                   {"k", rules.k},
                   {"n", rules.n},
                   {"tile_rows", tile.m},
                   {"tile_columns", tile.n},
                   {"weight_zero_point", rules.weight_zero_point},
                   {"input_zero_point", rules.input_zero_point},
                   {"runs", stages.runs},
                   {"range_test", flag(stages.range.enabled)},
                   {"checksums", flag(stages.checksums)},
                   {"guided", flag(stages.guided)},
                   {"weighted", flag(stages.weighted)},
                   {"uncorrectable", static_cast<int>(stages.uncorrectable)}};
  json.update(steps_json(rules));
  const OrderedJson widths = bits_json(rules);
  for (const auto& width : widths.items()) json[width.key() + "_bits"] = width.value();
  return json;
}

}  // namespace

std::vector<ShippedLayer> integer_layers(std::vector<ShippedLayer> layers) {
  std::erase_if(layers, [](const ShippedLayer& layer) { return !layer.settings.format.is_quantised(); });
  if (layers.empty())
    throw InputError("has no layer with integer accumulators. Measure and export it with --format int8.");
  return layers;
}

std::string verilog_package(std::span<const ShippedLayer> layers) {
  std::string text = fmt::format("{}  localparam int LAYERS = {};\n  localparam int VECTOR_CASES = {};\n",
                                 kOpening, layers.size(), kCasesPerLayer);
  for (const UncorrectableInfo& action : kUncorrectableTable) {
    std::string name(action.name);
    std::ranges::transform(name, name.begin(),
                           [](char letter) { return static_cast<char>(std::toupper(letter)); });
    text += fmt::format("  localparam int {} = {};\n", name, &action - kUncorrectableTable.data());
  }
  text += '\n';
  std::vector<OrderedJson> rows;
  for (const ShippedLayer& layer : layers) {
    text += fmt::format("  // Layer {} is {}, with {}.\n", rows.size(), c_string(layer.name),
                        text_of(layer.settings.method));
    rows.push_back(settings_of(layer));
  }
  for (const auto& setting : rows.front().items()) {
    const std::string name = "abft_" + setting.key();
    text += fmt::format("\n  function automatic longint {}(input int layer);\n    case (layer)\n", name);
    for (const OrderedJson& row : rows) {
      const Index value = row[setting.key()];
      text += fmt::format("      {}: {} = {}64'sd{};\n", &row - rows.data(), name, value < 0 ? "-" : "",
                          std::abs(value));
    }
    text += fmt::format("      default: {} = 0;\n    endcase\n  endfunction\n", name);
  }
  return text + "endpackage\n";
}

}  // namespace abft
