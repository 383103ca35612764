#include "engine/run/point.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/measures/strata.h"

namespace abft {
namespace {

constexpr double kMostDrawsPerGemm = 1 << 25;

// Faulty checks take less arithmetic than the GEMM's operations, so those bound them.
double draws_per_ber(const EffectiveSettings& settings, const GemmShape& shape) {
  const double own = expected_draws(shape, {.ber = 1, .format = settings.format, .model = settings.faults});
  return std::max(own, settings.faults.faulty_checks ? expected_draws(shape, {1, settings.format}) : 0);
}

GemmShape largest_shape(const Layer& layer, const ModelInfo& model) {
  return layer.shape_for(model.text ? model.text->context : 0);
}

void check_layer(const EffectiveSettings& settings, const Layer& layer, const GemmShape& shape) {
  if (layer.is_quantised() && !settings.format.is_quantised()) {
    throw InputError(
        fmt::format("{} is quantised in the model, so it runs in int8 and not in {}. For other formats, "
                    "open the model as it was before quantisation.",
                    in_quotes(layer.name), text_of(settings.format)));
  }
  const double draws = settings.ber * draws_per_ber(settings, shape);
  if (draws > kMostDrawsPerGemm) {
    throw InputError(fmt::format(
        "A BER of {} flips {} bits in each GEMM of {}, and the limit is {}. Keep its BER under {}.",
        exact_text(settings.ber), rounded_text(draws), in_quotes(layer.name), rounded_text(kMostDrawsPerGemm),
        rounded_text(0.99 * settings.ber * kMostDrawsPerGemm / draws)));
  }
  if (draws > 0 &&
      exposure_of(layer.shape, {.format = settings.format, .model = settings.faults}).chosen_in_step() == 0) {
    throw InputError(fmt::format("In {}, the {} of {} have no bits {}. Choose other bits.",
                                 text_of(settings.format), text_of(settings.faults.site),
                                 in_quotes(layer.name), in_quotes(text_of(settings.faults.bits))));
  }
}

void check_broken_bits(const EffectiveSettings& settings, const Layer& layer) {
  if (settings.faults.bits.in(settings.format.sum({})) != 0) return;
  throw InputError(
      fmt::format("In {}, the sums of {} have no bits {} that could be broken. Choose other bits.",
                  text_of(settings.format), in_quotes(layer.name), in_quotes(text_of(settings.faults.bits))));
}

}  // namespace

PointKey PointKey::of(const Config& config, const ModelInfo& model, bool in_detail) {
  PointKey key{
      .seed = config.seed, .in_detail = in_detail, .shipped = config.shipped.for_weights(model.sha256)};
  key.broken = config.hardware.broken_numbers();
  if (!key.broken.empty()) key.array = config.hardware.array;
  for (const Layer& layer : model.layers) {
    key.layers.push_back(effective(config.settings_of(layer.name), layer.shape));
    if (!key.broken.empty()) check_broken_bits(key.layers.back(), layer);
    check_layer(key.layers.back(), layer, largest_shape(layer, model));
  }
  return key;
}

PointKey PointKey::clean() const {
  PointKey key{.is_clean = true};
  for (const EffectiveSettings& layer : layers) {
    key.layers.push_back({.format = layer.format});
    if (layer.format.is_quantised()) key.shipped = shipped;  // For its scales.
  }
  return key;
}

bool PointKey::is_all_fp32() const {
  return std::ranges::all_of(layers,
                             [](const EffectiveSettings& layer) { return layer.format == NumberFormat(); });
}

std::vector<Conditioning> PointKey::conditioning(const ModelInfo& model) const {
  std::vector<Conditioning> all;
  double draws = 0;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const EffectiveSettings& settings = layers[layer];
    const GemmShape& shape = model.layers[layer].shape;
    const LayerJob job{.faults = {.ber = settings.ber, .format = settings.format, .model = settings.faults},
                       .protection = {.runs = settings.runs}};
    all.push_back({stratum, shape.gemms, draws, expected_draws(shape, job.faults)});
    draws += all.back().gemm_length * shape.gemms * job.runs();
  }
  for (Conditioning& layer : all) layer.chance_of_fault = -std::expm1(-draws);
  return all;
}

double PointKey::chance_of_rare_fault(const ModelInfo& model) const {
  // Faults in the checks are drawn as the checks run, so they cannot be forced.
  if (std::ranges::any_of(layers, [](const EffectiveSettings& layer) { return layer.faults.faulty_checks; }))
    return 0;
  if (!broken.empty()) return 0;       // Every inference meets those.
  if (model.lengths_vary()) return 0;  // Each text has a chance of its own.
  const double chance = conditioning(model).front().chance_of_fault;
  return chance * kInferencesPerRareFault < 1 ? chance : 0;
}

Config with_models_formats(Config config, const ModelInfo& model) {
  const NumberFormat int8 = format_named("int8");
  if (config.defaults.format == NumberFormat() && std::ranges::all_of(model.layers, &Layer::is_quantised))
    config.defaults.format = int8;
  for (const Layer& layer : model.layers) {
    if (layer.is_quantised() && config.settings_of(layer.name).format == NumberFormat())
      config.override_with(layer.name, Field::format, text_of(int8));
  }
  return config;
}

void check_faults(const Config& config, const ModelInfo& model) { PointKey::of(config, model, false); }

double highest_possible_ber(const Config& config, const ModelInfo& model) {
  double highest = kHighestBer;
  for (const Layer& layer : model.layers) {
    highest = std::min(
        highest, kMostDrawsPerGemm / draws_per_ber(effective(config.settings_of(layer.name), layer.shape),
                                                   largest_shape(layer, model)));
  }
  return highest;
}

int PointKey::shared_layers(const PointKey& earlier) const {
  if (seed != earlier.seed || stratum != earlier.stratum || shipped != earlier.shipped ||
      array != earlier.array || broken != earlier.broken || (in_detail && !earlier.in_detail))
    return 0;
  return static_cast<int>(std::ranges::mismatch(layers, earlier.layers).in1 - layers.begin());
}

}  // namespace abft
