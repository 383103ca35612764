#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engine/config/fields.h"
#include "engine/hardware/hardware.h"

// Holds the settings of a whole network: defaults, and what single layers have of their own.
namespace abft {

using Overrides = std::map<Field, std::string>;

struct Shipment;
struct ShippedLayer;

// The thresholds, ranges and scales of the export that a config came from, if any. See shipment.h.
struct Shipped {
  std::string digest;
  std::shared_ptr<const Shipment> numbers;
  std::string file;  // That they were read from, if it was an export.

  // Null unless there are numbers for this layer in this number format.
  const ShippedLayer* find(const std::string& layer, NumberFormat format) const;

  // They hold only for the weights that they were measured on.
  Shipped for_weights(const std::string& model_sha256) const;

  bool operator==(const Shipped& other) const { return digest == other.digest; }
  auto operator<=>(const Shipped& other) const { return digest <=> other.digest; }
};

struct Config {
  std::uint64_t seed = 1;
  LayerSettings defaults;
  std::map<std::string, Overrides> layers;
  Shipped shipped;
  Hardware hardware;

  LayerSettings settings_of(const std::string& layer) const;
  bool overrides(const std::string& layer, Field field) const;
  void override_with(const std::string& layer, Field field, std::string_view text);
  void inherit(const std::string& layer, Field field);

  // The same, with one value for every layer.
  Config with_all(Field field, std::string_view text) const;
  Config with_method(Method method) const;

  // The same formats, with no BER, no broken element and no protection.
  Config unharmed() const;

  // Whether a layer has a threshold, block size or other setting of protection that is its own and in force.
  bool has_layer_protection() const;

  // The same faults and formats, with the defaults' protection in every layer.
  Config without_layer_protection() const;

  // What a curve or baseline that is named after `method` runs. The layers' own protection was chosen for the
  // method that they have, so it carries over to no other.
  Config for_curve_of(Method method, std::span<const std::string> layer_names) const;

  // The same, with the layers' BERs in proportion and the highest at `ber`. If all are 0, all get it.
  Config with_highest_ber(double ber, std::span<const std::string> layer_names) const;
  double highest_ber(std::span<const std::string> layer_names) const;

  // Unset where layers differ.
  std::optional<Method> common_method(std::span<const std::string> layer_names) const;

  // The same, without settings for any other layer.
  Config only_for(std::span<const std::string> layer_names) const;

  // Throws if it has settings for a layer that the model lacks.
  void check_layers(std::span<const std::string> layer_names) const;

  bool operator==(const Config&) const = default;
};

}  // namespace abft
