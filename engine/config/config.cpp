#include "engine/config/config.h"

#include <algorithm>
#include <set>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

constexpr std::array kProtectionFields{Field::t1,    Field::t2,     Field::block,
                                       Field::range, Field::stages, Field::uncorrectable};

}  // namespace

LayerSettings Config::settings_of(const std::string& layer) const {
  LayerSettings settings = defaults;
  if (const auto own = layers.find(layer); own != layers.end()) {
    for (const auto& [field, text] : own->second) set(settings, field, text);
  }
  return settings;
}

bool Config::overrides(const std::string& layer, Field field) const {
  return layers.contains(layer) && layers.at(layer).contains(field);
}

void Config::override_with(const std::string& layer, Field field, std::string_view text) {
  LayerSettings parsed;
  set(parsed, field, text);
  layers[layer][field] = get(parsed, field);
}

void Config::inherit(const std::string& layer, Field field) {
  layers[layer].erase(field);
  if (layers[layer].empty()) layers.erase(layer);
}

Config Config::with_all(Field field, std::string_view text) const {
  Config uniform = *this;
  set(uniform.defaults, field, text);
  for (const auto& [layer, own] : layers) uniform.inherit(layer, field);
  return uniform;
}

Config Config::with_method(Method method) const { return with_all(Field::method, text_of(method)); }

Config Config::unharmed() const {
  Config sound = with_method(Method::none).with_all(Field::ber, "0");
  sound.hardware.broken.clear();
  sound.hardware.broken_rate = 0;
  return sound;
}

bool Config::has_layer_protection() const {
  return std::ranges::any_of(layers, [&](const auto& layer) {
    const LayerSettings settings = settings_of(layer.first);
    return std::ranges::any_of(kProtectionFields, [&](Field field) {
      return applies(field, settings) && get(settings, field) != get(defaults, field);
    });
  });
}

Config Config::without_layer_protection() const {
  Config uniform = with_method(defaults.method);
  for (const auto& [layer, own] : layers) {
    for (const Field field : kProtectionFields) uniform.inherit(layer, field);
  }
  return uniform;
}

Config Config::for_curve_of(Method method, std::span<const std::string> layer_names) const {
  return (common_method(layer_names) == method ? *this : without_layer_protection()).with_method(method);
}

double Config::highest_ber(std::span<const std::string> layer_names) const {
  double highest = 0;
  for (const std::string& layer : layer_names) highest = std::max(highest, settings_of(layer).ber);
  return highest;
}

Config Config::with_highest_ber(double ber, std::span<const std::string> layer_names) const {
  const double highest = highest_ber(layer_names);
  if (highest == ber) return *this;
  const auto scaled = [&](double own) { return highest == 0 ? ber : ber * (own / highest); };
  Config result = *this;
  // A default above every layer's BER is in use nowhere, and must stay within the limit.
  result.defaults.ber = std::min(scaled(defaults.ber), ber);
  for (const auto& [layer, own] : layers) {
    if (own.contains(Field::ber))
      result.override_with(layer, Field::ber, exact_text(scaled(settings_of(layer).ber)));
  }
  return result;
}

std::optional<Method> Config::common_method(std::span<const std::string> layer_names) const {
  std::set<Method> methods;
  for (const std::string& layer : layer_names) methods.insert(settings_of(layer).method);
  return methods.size() == 1 ? std::optional(*methods.begin()) : std::nullopt;
}

Config Config::only_for(std::span<const std::string> layer_names) const {
  const std::set<std::string> known(layer_names.begin(), layer_names.end());
  Config result = *this;
  std::erase_if(result.layers, [&](const auto& entry) { return !known.contains(entry.first); });
  return result;
}

void Config::check_layers(std::span<const std::string> layer_names) const {
  const Config fitting = only_for(layer_names);
  std::vector<std::string> lacking;
  for (const auto& [layer, own] : layers) {
    if (!fitting.layers.contains(layer)) lacking.push_back(in_quotes(layer));
  }
  if (lacking.empty()) return;
  throw InputError("has settings for " + std::to_string(lacking.size()) +
                   " layer(s) that this model lacks: " + brief_list(lacking) +
                   ". Open the model that it was made for, or correct the names (`abft layers` lists them).");
}

}  // namespace abft
