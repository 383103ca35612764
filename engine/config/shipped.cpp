#include "engine/config/shipped.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/config_file.h"
#include "engine/config/values.h"

namespace abft {
namespace {

ShippedLayer layer_in(const std::string& name, const Json& numbers, const LayerSettings& settings) {
  ShippedLayer layer{name, settings.method, settings.format};
  for (std::size_t axis = 0; const char* size : {"m", "k", "n"})
    layer.sizes.at(axis++) = numbers.value(size, 0);
  const auto number = [&](const char* key) { return parse_threshold(numbers.at(key).dump()).value; };
  const EffectiveSettings in_force = effective(settings, {});
  Protection& protection = layer.protection = {
      .checksums = in_force.checksums,
      .block = parse_block(numbers.at("block").dump()),
      .uncorrectable = parse_uncorrectable(numbers.at("uncorrectable").get<std::string>()),
      .gemm_threshold = std::max(number("t1"), number("t1_floor")),
      .tile_threshold = std::max(number("t1"), number("t1_tile_floor")),
      .line_threshold = std::max(number("t2"), number("t2_floor")),
      .guided = in_force.guided,
      .vote = in_force.vote,
      .round_off = number("t2_floor")};
  if (numbers.contains("x_sum_limit")) protection.x_sum_limit = number("x_sum_limit");
  if (numbers.contains("w_sum_limit")) protection.w_sum_limit = number("w_sum_limit");
  if (in_force.range > 0) protection.range = {true, numbers.at("lowest"), numbers.at("highest")};
  const auto scale = [&](const char* key) {
    return -std::clamp(std::ilogb(numbers.value(key, 1.0)), -64, 64);
  };
  layer.scales = {scale("weight_scale"), scale("input_scale")};
  return layer;
}

OrderedJson row_of(const ShippedLayer& layer) {
  const Protection& protection = layer.protection;
  return {{"layer", layer.name},
          {"method", text_of(layer.method)},
          {"format", text_of(layer.format)},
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
          {"weight_scale", power_of_two(-layer.scales.weight)},
          {"input_scale", power_of_two(-layer.scales.input)}};
}

// Octal escapes leave no way to end the string, start a comment or form a trigraph.
std::string c_string(const std::string& text) {
  std::string literal = "\"";
  for (const unsigned char letter : text) {
    const bool plain =
        letter < 128 && (std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-');
    literal += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  return literal + '"';
}

std::string header_text(std::span<const OrderedJson> rows) {
  std::string text =
      "/* Each protected layer's settings, from ABFT Explorer. Thresholds are absolute, and include their "
      "floors. */\n"
      "#ifndef ABFT_CONFIG_H\n#define ABFT_CONFIG_H\n\nstruct abft_layer {\n";
  for (const auto& item : rows.front().items()) {
    const OrderedJson& value = item.value();
    text += fmt::format("  {}{};\n",
                        value.is_string()         ? "const char *"
                        : value.is_number_float() ? "double "
                                                  : "int ",
                        item.key());
  }
  text += fmt::format(
      "}};\n\n#define ABFT_LAYER_COUNT {}\n\nstatic const struct abft_layer abft_layers[ABFT_LAYER_COUNT] = "
      "{{\n",
      rows.size());
  for (const OrderedJson& row : rows) {
    std::vector<std::string> cells;
    for (const OrderedJson& value : row) cells.push_back(value.is_string() ? c_string(value) : value.dump());
    text += fmt::format("  {{{}}},\n", fmt::join(cells, ", "));
  }
  return text + "};\n\n#endif\n";
}

}  // namespace

std::vector<ShippedLayer> shipped_layers(const Json& exported) try {
  const Config config = config_in(exported).config;
  const Json::json_pointer thresholds("/export/thresholds");
  if (!exported.contains(thresholds) || exported[thresholds].empty())
    throw InputError(
        "has no measured thresholds. Measure it with a protecting method, as `abft eval --export` does.");
  std::vector<ShippedLayer> layers;
  for (const auto& item : exported[thresholds].items())
    layers.push_back(within(in_quotes(item.key()), [&] {
      return layer_in(item.key(), item.value(), config.settings_of(item.key()));
    }));
  return layers;
} catch (const Json::exception& error) {
  throw InputError("has damaged thresholds: " + cause_of(error) + ". Export it again.");
}

bool is_whole_export(const Path& path) { return extension_of(path) != ".csv" && extension_of(path) != ".h"; }

std::string export_text(const OrderedJson& exported, const Path& path) {
  if (is_whole_export(path)) return json_text(exported);
  std::map<std::string, OrderedJson> by_name;
  for (const ShippedLayer& layer : shipped_layers(exported)) by_name[layer.name] = row_of(layer);
  std::vector<OrderedJson> rows;  // In the order in which the layers run.
  for (const auto& item : exported["export"]["thresholds"].items()) rows.push_back(by_name.at(item.key()));
  return extension_of(path) == ".csv" ? csv_text(rows) : header_text(rows);
}

}  // namespace abft
