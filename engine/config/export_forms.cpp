#include "engine/config/export_forms.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/config_file.h"
#include "engine/config/values.h"
#include "engine/hardware/verilog_package.h"

namespace abft {
namespace {

constexpr const char* kRemedy = " Export it again: abft eval --config OLD.json --export NEW.json";

[[noreturn]] void refuse_as_edited(const std::string& layer) {
  throw InputError("has settings for " + in_quotes(layer) +
                   " that were changed after its thresholds were measured." + kRemedy);
}

OrderedJson row_of(const ShippedLayer& layer) {
  const Protection& protection = layer.protection;
  const Quantisation& int8 = layer.calibration.quantisation;
  const Scales held = int8.held_as();
  return {{"layer", layer.name},
          {"method", text_of(layer.settings.method)},
          {"format", text_of(layer.settings.format)},
          {"m", layer.sizes[0]},
          {"k", layer.sizes[1]},
          {"n", layer.sizes[2]},
          {"checksums", protection.checksums ? 1 : 0},
          {"block", protection.block},
          {"gemm_threshold", protection.gemm_threshold},
          {"tile_threshold", protection.tile_threshold},
          {"line_threshold", protection.line_threshold},
          {"uncorrectable", text_of(protection.uncorrectable)},
          {"range_test", protection.range.enabled ? 1 : 0},
          {"lowest", protection.range.lowest},
          {"highest", protection.range.highest},
          {"weight_scale", power_of_two(-held.weight - held.input) / int8.input_scale},
          {"input_scale", int8.input_scale},
          {"t2_floor", protection.round_off},
          {"x_sum_limit", protection.x_sum_limit},
          {"w_sum_limit", protection.w_sum_limit},
          {"guided", protection.guided ? 1 : 0},
          {"runs", protection.runs},
          {"plausible_lowest", protection.plausible.lowest},
          {"plausible_highest", protection.plausible.highest},
          {"weight_zero_point", int8.weight_zero_point},
          {"input_zero_point", int8.input_zero_point},
          {"weight_step", power_of_two(-held.weight)},
          {"input_step", power_of_two(-held.input)},
          {"weighted", protection.weighted ? 1 : 0},
          {"weight_scale_count", int8.weight_scales.size()},
          {"weight_scales", int8.weight_scales},
          {"first_column_reach", protection.first_column_reach},
          {"smoothing_shifts", int8.smoothing_shifts}};
}

// They are 0 in a layer that has no integer accumulators.
void add_integer_columns(OrderedJson& row, const ShippedLayer& layer) {
  const IntegerRules rules(layer);
  OrderedJson steps = steps_json(rules);
  steps.erase("blank");  // New columns come last, so that the others keep their places.
  for (const auto& [ending, numbers] : {std::pair{"_steps", steps}, std::pair{"_bits", bits_json(rules)},
                                        std::pair{"_steps", OrderedJson{{"blank", rules.blank}}}}) {
    for (const auto& item : numbers.items())
      row[item.key() + ending] = layer.settings.format.is_quantised() ? item.value() : OrderedJson(0);
  }
}

std::string list_text(const OrderedJson& numbers, std::string_view separator) {
  return fmt::format("{}", fmt::join(numbers.get<std::vector<double>>(), separator));
}

std::string header_text(std::span<const OrderedJson> rows) {
  std::string text =
      "/* Each protected layer's settings, from ABFT Explorer. Thresholds are absolute, and include their "
      "floors. */\n"
      "#ifndef ABFT_CONFIG_H\n#define ABFT_CONFIG_H\n\nstruct abft_layer {\n";
  for (const auto& item : rows.front().items()) {
    const OrderedJson& value = item.value();
    text += fmt::format("  {}{};\n",
                        value.is_string()                ? "const char *"
                        : value.is_array()               ? "const double *"
                        : value.is_number_float()        ? "double "
                        : item.key().ends_with("_steps") ? "long long "
                                                         : "int ",
                        item.key());
  }
  text += "};\n\n";
  std::string table;
  for (const OrderedJson& row : rows) {
    std::vector<std::string> cells;
    for (const auto& item : row.items()) {
      const OrderedJson& value = item.value();
      cells.push_back(value.is_string() ? c_string(value) : value.is_array() ? "0" : value.dump());
      if (!value.is_array() || value.empty()) continue;
      cells.back() = fmt::format("abft_{}_{}", item.key(), &row - rows.data());
      text += fmt::format("static const double {}[] = {{{}}};\n\n", cells.back(), list_text(value, ", "));
    }
    table += fmt::format("  {{{}}},\n", fmt::join(cells, ", "));
  }
  return text + fmt::format(
                    "#define ABFT_LAYER_COUNT {}\n\nstatic const struct abft_layer "
                    "abft_layers[ABFT_LAYER_COUNT] = {{\n{}}};\n\n#endif\n",
                    rows.size(), table);
}

}  // namespace

std::vector<ShippedLayer> shipped_layers(const Json& exported) {
  const Config config = config_in(exported).config;
  if (!config.shipped.numbers)
    throw InputError(
        "has no measured thresholds. Measure it with a protecting method, as `abft eval --export` does.");
  std::vector<ShippedLayer> layers;
  for (const auto& [name, layer] : config.shipped.numbers->layers) {
    const auto [m, k, n] = layer.sizes;
    if (std::min({m, k, n}) < 1 || !layer.has_limits)
      throw InputError(std::string("is an early export, without its layers' shapes and poison limits.") +
                       kRemedy);
    GemmShape shape = GemmShape::plain(m, k, n);
    shape.is_typical = layer.length_varies;
    if (!layer.has_settings(effective(config.settings_of(name), shape), shape)) refuse_as_edited(name);
    layers.push_back(layer);
  }
  return layers;
}

std::vector<ShippedLayer> layers_in_order(const OrderedJson& exported) {
  std::map<std::string, ShippedLayer> by_name;
  for (const ShippedLayer& layer : shipped_layers(exported)) by_name[layer.name] = layer;
  std::vector<ShippedLayer> layers;
  for (const auto& item : exported["export"]["thresholds"].items()) {
    if (!by_name.contains(item.key())) refuse_as_edited(item.key());
    layers.push_back(by_name[item.key()]);
  }
  return layers;
}

bool is_whole_export(const Path& path) {
  return std::ranges::count(std::array{".csv", ".h", ".sv"}, extension_of(path)) == 0;
}

std::string export_text(const OrderedJson& exported, const Path& path) {
  if (is_whole_export(path)) return json_text(exported);
  const std::vector<ShippedLayer> layers = layers_in_order(exported);
  if (extension_of(path) == ".sv") return verilog_package(integer_layers(layers));
  const bool has_integers = std::ranges::any_of(
      layers, [](const ShippedLayer& layer) { return layer.settings.format.is_quantised(); });
  std::vector<OrderedJson> rows;
  for (const ShippedLayer& layer : layers) {
    rows.push_back(row_of(layer));
    if (has_integers) add_integer_columns(rows.back(), layer);
    rows.back()["blank"] = layer.protection.blank;
  }
  if (extension_of(path) != ".csv") return header_text(rows);
  for (OrderedJson& row : rows) {
    for (OrderedJson& value : row) value = value.is_array() ? OrderedJson(list_text(value, " ")) : value;
  }
  return csv_text(rows);
}

}  // namespace abft
