#include "engine/config/shipment.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/migrations.h"
#include "engine/config/protection_json.h"
#include "engine/config/values.h"
#include "engine/hardware/integer_rules.h"

namespace abft {
namespace {

Quantisation quantisation_in(const Json& entry) {
  const auto scale = [](const Json& value) {
    if (value >= 0x1p-64 && value <= 0x1p64) return value.get<double>();
    throw InputError("has the scale " + in_quotes(value.dump()) + ". Give a number above 0.");
  };
  const auto zero_point = [&](const char* key) {
    return static_cast<int>(parse_whole_number(entry.at(key).dump(), -128, 127));
  };
  Quantisation found{
      {}, scale(entry.at("input_scale")), zero_point("weight_zero_point"), zero_point("input_zero_point")};
  for (const Json& one : entry.at("weight_scales")) found.weight_scales.push_back(scale(one));
  for (const Json& one : entry.value("smoothing_shifts", Json::array()))
    found.smoothing_shifts.push_back(
        static_cast<int>(parse_whole_number(one.dump(), -kWidestShift, kWidestShift)));
  if (found.weight_scales.empty()) throw InputError("needs weight scales. Export it again.");
  return found;
}

ShippedLayer layer_in(const std::string& name, const Json& entry) {
  ShippedLayer layer{name, protection_settings_in(entry.at("settings"))};
  for (std::size_t axis = 0; const char* size : {"m", "k", "n"})
    layer.sizes.at(axis++) =
        entry.contains(size) ? static_cast<int>(parse_whole_number(entry[size].dump(), 1, 1 << 30)) : 0;
  layer.length_varies = entry.value("length_varies", false);
  const auto number = [&](const char* key) {
    return within(key, [&] { return parse_threshold(entry.at(key).dump()).value; });
  };
  const EffectiveSettings in_force = effective(layer.settings, {});
  Protection& protection =
      layer.protection = {.checksums = in_force.checksums,
                          .block = parse_block(entry.at("block").dump()),
                          .uncorrectable = parse_uncorrectable(entry.at("uncorrectable").get<std::string>()),
                          .gemm_threshold = std::max(number("t1"), number("t1_floor")),
                          .tile_threshold = std::max(number("t1"), number("t1_tile_floor")),
                          .line_threshold = std::max(number("t2"), number("t2_floor")),
                          .guided = in_force.guided,
                          .runs = in_force.runs,
                          .round_off = number("t2_floor"),
                          .weighted = in_force.weighted};
  if (in_force.range > 0) protection.range = {in_force.range_test, entry.at("lowest"), entry.at("highest")};
  protection.plausible.lowest = entry.value("plausible_lowest", protection.plausible.lowest);
  protection.plausible.highest = entry.value("plausible_highest", protection.plausible.highest);

  Calibration& calibration = layer.calibration = {
      entry.contains("sigma") ? number("sigma") : 0,
      {0, 0, number("t1_floor") / Calibration::kFloorFactor,
       number("t1_tile_floor") / Calibration::kFloorFactor, number("t2_floor") / Calibration::kFloorFactor},
      entry.value("calibrated_lowest", 0.0),
      entry.value("calibrated_highest", 0.0)};
  if (entry.contains("first_column_reach")) {
    calibration.first_column_reach = std::max(number("first_column_reach"), 1.0);
    protection.first_column_reach = static_cast<float>(calibration.first_column_reach);
  }
  calibration.blank = protection.blank = entry.value("blank", 0.0F);
  layer.has_range = entry.contains("calibrated_highest");
  layer.has_limits = entry.contains("x_sum_limit");
  if (layer.has_limits)
    calibration.peaks.x_sum = (protection.x_sum_limit = number("x_sum_limit")) / Calibration::kPoisonFactor;
  if (entry.contains("w_sum_limit"))
    calibration.peaks.w_sum = (protection.w_sum_limit = number("w_sum_limit")) / Calibration::kPoisonFactor;
  if (layer.settings.format.is_quantised()) calibration.quantisation = quantisation_in(entry);
  return layer;
}

void add_quantisation(OrderedJson& json, const Quantisation& int8) {
  const Scales held = int8.held_as();
  json.update({{"weight_scale", power_of_two(-held.weight - held.input) / int8.input_scale},
               {"input_scale", int8.input_scale},
               {"weight_zero_point", int8.weight_zero_point},
               {"input_zero_point", int8.input_zero_point},
               {"weight_step", power_of_two(-held.weight)},
               {"input_step", power_of_two(-held.input)},
               {"weight_scales", int8.weight_scales}});
  if (!int8.smoothing_shifts.empty()) json["smoothing_shifts"] = int8.smoothing_shifts;
}

const ShippedLayer* unchanged_layer(const std::string& name, const EffectiveSettings& settings,
                                    const GemmShape& shape, const Shipped& shipped) {
  const ShippedLayer* layer = shipped.find(name, settings.format);
  return layer && layer->has_settings(settings, shape) ? layer : nullptr;
}

}  // namespace

bool ShippedLayer::suffices_for(const EffectiveSettings& now) const {
  return calibration.sigma > 0 && has_limits && (has_range || now.range == 0) &&
         now.block == protection.block;
}

Calibration ShippedLayer::over(Calibration measured, const EffectiveSettings& now) const {
  if (calibration.sigma == 0) return measured;
  Calibration known = calibration;
  if (now.block != protection.block) {
    known.peaks.tile_deviation = measured.peaks.tile_deviation;
    known.peaks.line_deviation = measured.peaks.line_deviation;
  }
  if (!has_limits) {
    known.peaks.x_sum = measured.peaks.x_sum;
    known.peaks.w_sum = measured.peaks.w_sum;
  }
  if (!has_range && measured.sigma > 0) {
    // With other int8 scales, the outputs were measured in other units.
    const double units = known.quantisation == measured.quantisation ? 1 : known.sigma / measured.sigma;
    known.lowest = units * measured.lowest;
    known.highest = units * measured.highest;
  }
  return known;
}

bool ShippedLayer::has_settings(const EffectiveSettings& now, const GemmShape& shape) const {
  EffectiveSettings then = effective(settings, shape);
  then.ber = now.ber;
  then.faults = now.faults;
  return then == now;
}

const ShippedLayer* Shipped::find(const std::string& layer, NumberFormat format) const {
  if (!numbers) return nullptr;
  const auto found = numbers->layers.find(layer);
  return found != numbers->layers.end() && found->second.settings.format.rounding() == format.rounding()
             ? &found->second
             : nullptr;
}

Shipped Shipped::for_weights(const std::string& model_sha256) const {
  return numbers && (numbers->model_sha256.empty() || numbers->model_sha256 == model_sha256) ? *this
                                                                                             : Shipped();
}

Shipped read_shipment(const Json& thresholds, const Json& result, const Config& config,
                      const std::string& model_sha256) try {
  auto shipment = std::make_shared<Shipment>(Shipment{model_sha256});
  for (const auto& item : thresholds.items()) {
    within(in_quotes(item.key()), [&] {
      Json entry = item.value();
      if (!migrate_export_entry(entry, config.settings_of(item.key()),
                                result.is_object() ? result : Json::object()))
        return;
      shipment->layers[item.key()] = layer_in(item.key(), entry);
      shipment->entries[item.key()] = std::move(entry);
    });
  }
  if (shipment->layers.empty()) return {};
  return {sha256(model_sha256 + json_line(shipment->entries)), shipment};
} catch (const Json::exception& error) {
  throw InputError("has damaged thresholds: " + cause_of(error) + ". Export it again.");
}

OrderedJson shipped_entry(const std::string& layer, const LayerSettings& settings, const GemmShape& shape,
                          const Calibration& calibration, const Shipped& earlier) {
  const EffectiveSettings in_force = effective(settings, shape);
  const Protection protection = protection_for(in_force, calibration);
  OrderedJson json{{"m", shape.m},
                   {"k", shape.k()},
                   {"n", shape.n()},
                   {"sigma", calibration.sigma},
                   {"t1", in_force.t1.absolute(calibration.sigma)},
                   {"t2", in_force.t2.absolute(calibration.sigma)},
                   {"t1_floor", calibration.gemm_floor()},
                   {"t1_tile_floor", calibration.tile_floor()},
                   {"t2_floor", calibration.line_floor()},
                   {"block", in_force.block},
                   {"uncorrectable", text_of(in_force.uncorrectable)},
                   {"x_sum_limit", protection.x_sum_limit}};
  if (shape.is_typical) json["length_varies"] = true;
  if (!shape.fixed_weight) json["w_sum_limit"] = protection.w_sum_limit;
  if (in_force.range > 0)
    json.update({{"lowest", protection.range.lowest}, {"highest", protection.range.highest}});
  // An earlier entry without these keeps its behaviour.
  if (protection.plausible.highest < Protection().plausible.highest &&
      !unchanged_layer(layer, in_force, shape, earlier))
    json.update({{"plausible_lowest", protection.plausible.lowest},
                 {"plausible_highest", protection.plausible.highest}});
  if (calibration.lowest < calibration.highest)
    json.update({{"calibrated_lowest", calibration.lowest}, {"calibrated_highest", calibration.highest}});
  if (calibration.first_column_reach > 1) json["first_column_reach"] = calibration.first_column_reach;
  if (calibration.blank != 0) json["blank"] = calibration.blank;
  if (unchanged_layer(layer, in_force, shape, earlier))
    json.update(OrderedJson(earlier.numbers->entries.at(layer)));
  json["settings"] = protection_settings_json(settings);
  if (!in_force.format.is_quantised()) return json;
  add_quantisation(json, calibration.quantisation);
  const IntegerRules rules(layer_in(layer, json));
  json.update({{"steps", steps_json(rules)},
               {"rounding", "thresholds down, ranges inwards"},
               {"bits", bits_json(rules)}});
  return json;
}

Protection protection_in_force(const std::string& layer, const EffectiveSettings& settings,
                               const GemmShape& shape, const Calibration& calibration,
                               const Shipped& shipped) {
  const Protection derived = protection_for(settings, calibration);
  const ShippedLayer* unchanged = unchanged_layer(layer, settings, shape, shipped);
  if (!unchanged) return derived;
  Protection stated = unchanged->protection;
  if (!unchanged->has_limits) {
    stated.x_sum_limit = derived.x_sum_limit;
    stated.w_sum_limit = derived.w_sum_limit;
  }
  return stated;
}

}  // namespace abft
