#include "commands/series.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

std::optional<Method> parse_series(std::string_view text) {
  return lower_case(trim(text)) == "config" ? std::nullopt : std::optional(parse_method(text));
}

}  // namespace

std::vector<std::optional<Method>> methods_in(const Options& options, const std::string& otherwise) {
  if (lower_case(trim(options.given("methods").value_or(otherwise))) == "all")
    return {kMethods.begin(), kMethods.end()};
  return options.list("methods", otherwise, parse_series);
}

Config with_typed_protection(Config config, Options options) {
  options.forget("config");
  const Config typed = options.setup().config;
  for (const auto& [layer, own] : typed.layers) {
    for (const auto& [field, text] : own) {
      if (field != Field::method && field != Field::ber) config.override_with(layer, field, text);
    }
  }
  return config;
}

std::vector<Config> configs_for(std::span<const std::optional<Method>> methods, const Config& config,
                                const ModelInfo& model, const Options& options) {
  std::vector<Config> configs;
  configs.reserve(methods.size());
  for (const std::optional<Method>& method : methods)
    configs.push_back(
        with_typed_protection(method ? config.for_curve_of(*method, model.layer_names()) : config, options));
  return configs;
}

Setup setup_for_a_search(const Options& options) {
  if (options.given("margin"))
    throw InputError("--margin: does not apply, as the search chooses its own numbers of samples.");
  Setup setup = options.setup();
  setup.selection.margin = 0;
  return setup;
}

}  // namespace abft
