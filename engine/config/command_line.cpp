#include "engine/config/command_line.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/hardware_settings.h"
#include "engine/config/values.h"

namespace abft {

std::string command_line_for(const Config& config, const Provenance& from) {
  std::string line = "abft eval";
  const auto add = [&](const std::string& option, const std::string& value, const std::string& usual = "") {
    if (value != usual) line += " --" + option + (value.starts_with('-') ? '=' : ' ') + shell_word(value);
  };
  add("model", from.model.name);
  for (const auto& [option, member] : kModelOptions) add(option, from.model.*member);
  add("data", from.data);
  add("skip", std::to_string(from.selection.skip), "0");
  if (from.selection.samples) add("images", std::to_string(*from.selection.samples));
  add("trials", std::to_string(from.selection.trials), "1");
  add("margin", exact_text(from.selection.margin), "0");
  if (config.shipped.for_weights(from.model_sha256).numbers) add("thresholds", config.shipped.file);
  add("seed", std::to_string(config.seed));
  for (const Field field : kFields) {
    if (is_worth_stating(field, config.defaults)) add(name_of(field), get(config.defaults, field));
  }
  for (const HardwareSetting& setting : hardware_settings())
    add(setting.option, setting.get(config.hardware), setting.get({}));
  for (const auto& [layer, own] : config.layers) {
    std::string value = layer;
    for (char before = ':'; const auto& [field, text] : own)
      value += std::exchange(before, ',') + name_of(field) + '=' + text;
    add("layer", value);
  }
  return line;
}

void apply_layer_option(Config& config, std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto refuse = [&] {
    throw InputError(in_quotes(text) +
                     " is not a layer's settings. Give them as in conv1:t1=2sigma,block=8.");
  };
  if (colon == std::string_view::npos || colon + 1 == text.size()) refuse();
  for (const auto part : std::views::split(text.substr(colon + 1), ',')) {
    const std::string_view setting(part.begin(), part.end());
    const std::size_t equals = setting.find('=');
    const auto* field = std::ranges::find(kFields, lower_case(trim(setting.substr(0, equals))),
                                          [](Field one) { return name_of(one); });
    if (equals == std::string_view::npos || field == kFields.end()) refuse();
    config.override_with(std::string(text.substr(0, colon)), *field, setting.substr(equals + 1));
  }
}

}  // namespace abft
