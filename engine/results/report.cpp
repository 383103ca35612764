#include "engine/results/report.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/revision.h"
#include "engine/common/text.h"
#include "engine/config/export_forms.h"
#include "engine/config/values.h"
#include "engine/results/hardware_report.h"

namespace abft {
namespace {

// A task's further measures come last, so that the columns of a CSV keep their places.
void add_measures(OrderedJson& json, const Measures& measures, bool further) {
  for (std::size_t index = 0; index < measures.estimates.size(); ++index) {
    if (is_in_every_file(index) == further) continue;
    const Measure& measure = measures.task->measures[index];
    const Estimate& estimate = measures.estimates[index];
    const std::string name(measure.name);
    if (measure.interval != Measure::Interval::none) add_estimate(json, name, estimate);
    json[name] = std::isnan(estimate.value) ? OrderedJson() : OrderedJson(estimate.value);
  }
}

// With the method's own default, where the layer leaves the setting open.
std::string text_in_force(LayerSettings settings, Field field) {
  const EffectiveSettings in_force = effective(settings, {});
  settings.uncorrectable = in_force.uncorrectable;
  settings.range = in_force.range;
  return get(settings, field);
}

// tmr and a narrow format need no calibration, and are listed all the same.
bool has_row_in_export(const LayerSettings& settings) {
  return settings.method != Method::none || settings.format != NumberFormat();
}

}  // namespace

void add_counts(OrderedJson& json, const Tally& tally) {
  for (const Counter& counter : kCounters) {
    if (counter.is_listed) json[counter.name] = tally.*counter.member;
  }
}

OrderedJson uncovered_json(const ModelInfo& model) {
  OrderedJson list = OrderedJson::array();
  for (const Uncovered& one : model.uncovered)
    list.push_back({{"operator", one.operation}, {"calls", one.calls}, {"reason", one.reason}});
  return list;
}

OrderedJson layer_json(const Layer& layer) {
  const GemmShape& shape = layer.shape;
  return {{"name", layer.name}, {"kind", layer.kind}, {"m", shape.m},
          {"n", shape.n()},     {"k", shape.k()},     {"gemms", shape.gemms}};
}

void add_estimate(OrderedJson& json, const std::string& name, const Estimate& estimate) {
  json[name] = estimate.value;
  json[name + "_low"] = estimate.has_interval() ? OrderedJson(estimate.low) : OrderedJson();
  json[name + "_high"] = estimate.has_interval() ? OrderedJson(estimate.high) : OrderedJson();
}

Estimate estimate_in(const Json& json, const std::string& name) {
  if (json.at(name + "_low").is_null()) return Estimate::without_interval(json.at(name));
  return {json.at(name), json.at(name + "_low"), json.at(name + "_high")};
}

std::string name_of(Part part) {
  constexpr std::array kNames{"total", "multiplications", "additions", "detection", "recovery"};
  return kNames.at(static_cast<std::size_t>(part));
}

double overhead_of(const Cost& cost, Part part) {
  const Operations extra = cost.extra();
  const std::array operations{extra.total(), extra.multiplications, extra.additions, cost.detection.total(),
                              cost.recovery.total()};
  return cost.share(operations.at(static_cast<std::size_t>(part)));
}

std::optional<double> relative_overhead(const Cost& cost, const Cost& accurate, Part part) {
  const double whole = overhead_of(accurate, part);
  return whole > 0 ? std::optional(overhead_of(cost, part) / whole) : std::nullopt;
}

std::string common_text(const Config& config, const ModelInfo& model, Field field) {
  std::set<std::string> values;
  for (const Layer& layer : model.layers) values.insert(get(config.settings_of(layer.name), field));
  return values.size() == 1 ? *values.begin() : "mixed";
}

std::string method_text(const Config& config, const ModelInfo& model) {
  const bool per_layer = config.common_method(model.layer_names()) && config.has_layer_protection();
  return common_text(config, model, Field::method) + (per_layer ? " per layer" : "");
}

std::string faults_text(const Config& config, const ModelInfo& model) {
  std::string text;
  for (const Field field : {Field::site, Field::fault, Field::bits, Field::checks}) {
    const std::string value = common_text(config, model, field);
    if (value != get({}, field)) text += fmt::format(", {} {}", name_of(field), value);
  }
  return text + breakage_text(config.hardware);
}

std::string conditions_text(const Config& config, const ModelInfo& model) {
  return fmt::format("{} at BER {} in {}{}", method_text(config, model),
                     exact_text(config.highest_ber(model.layer_names())),
                     common_text(config, model, Field::format), faults_text(config, model));
}

const Result* accurate_twin(const Result& result, std::span<const Result> results, const ModelInfo& model) {
  const auto faults_of = [](const Result& one) {
    return one.config.without_layer_protection().with_method(Method::accurate);
  };
  const Config twin = faults_of(result);
  const auto found = std::ranges::find_if(results, [&](const Result& other) {
    return other.config.common_method(model.layer_names()) == Method::accurate && faults_of(other) == twin;
  });
  return found == results.end() ? nullptr : &*found;
}

OrderedJson model_json(const ModelInfo& model, const SystolicArray& array) {
  OrderedJson json{{"model", model.source.name},
                   {"sha256", model.sha256},
                   {"input_size", model.input.list()},
                   {"classes", model.classes.count},
                   {"outputs", model.outputs},
                   {"batch", model.batch},
                   {"multiply_adds", static_cast<Count>(model.multiply_adds())}};
  if (model.text) json["context"] = model.text->context;
  for (const Layer& layer : model.layers) {
    json["layers"].push_back(layer_json(layer));
    json["layers"].back()["share"] = layer.multiply_adds() / model.multiply_adds();
    if (array.exists()) json["layers"].back()["cycles"] = cycles_of(array, layer.shape);
  }
  json["unprotected"] = uncovered_json(model);
  json["notes"] = model.notes;
  return json;
}

OrderedJson settings_json(const Config& config, const ModelInfo& model) {
  OrderedJson json{{"model", model.source.name}};
  for (const Field field : {Field::format, Field::site, Field::fault, Field::bits, Field::checks})
    json[name_of(field)] = common_text(config, model, field);
  for (const Field field :
       {Field::t1, Field::t2, Field::block, Field::uncorrectable, Field::range, Field::stages}) {
    std::set<std::string> texts;
    for (const Layer& layer : model.layers) {
      const LayerSettings settings = config.settings_of(layer.name);
      if (applies(field, settings)) texts.insert(text_in_force(settings, field));
    }
    OrderedJson& value = json[name_of(field)];
    if (texts.empty()) continue;
    const std::string text = texts.size() == 1 ? *texts.begin() : "mixed";
    value = to_number(text) ? OrderedJson::parse(text) : OrderedJson(text);
  }
  json["per_layer"] = config.has_layer_protection();
  return json;
}

OrderedJson summary_json(const Result& result, const ModelInfo& model, const Result* accurate) {
  OrderedJson json{{"method", common_text(result.config, model, Field::method)},
                   {"ber", result.config.highest_ber(model.layer_names())},
                   {"format", common_text(result.config, model, Field::format)},
                   {"seed", result.config.seed},
                   {"images", result.samples},
                   {"trials", result.trials}};
  for (const Field field : {Field::site, Field::fault, Field::bits, Field::checks})
    json[name_of(field)] = common_text(result.config, model, field);
  add_measures(json, result.measures, false);
  add_estimate(json, "overhead", result.overhead);
  for (const Part part : std::span(kParts).subspan(1))
    json["overhead_" + name_of(part)] = overhead_of(result.cost, part);
  for (const Part part : accurate ? std::span(kParts) : std::span<const Part>()) {
    const std::optional<double> ratio = relative_overhead(result.cost, accurate->cost, part);
    json["relative_" + name_of(part)] = ratio ? OrderedJson(*ratio) : OrderedJson();
  }
  add_counts(json, result.tally);
  json["seconds"] = result.seconds;
  json.update(settings_json(result.config, model));
  add_measures(json, result.measures, true);
  if (result.measures.task->has_perplexity()) json["context"] = model.layers.back().shape.n();
  json["sampling"] = result.chance_of_fault > 0 ? "stratified" : "plain";
  json[kRevisionKey] = kEngineRevision;
  json.update(hardware_json(result, model));
  return json;
}

OrderedJson result_json(const RunInfo& of, const Result& result, const Result* accurate) {
  const ModelInfo& model = of.model;
  OrderedJson json = summary_json(result, model, accurate);
  if (result.chance_of_fault > 0) json["chance_of_fault"] = result.chance_of_fault;
  json["task"] = of.task->name;
  json["device"] = name_of(model.device);
  if (model.device != Device::cpu) json["launches_per_layer"] = result.launches_per_layer;
  json["labels"] = of.labelled ? "data" : "clean predictions";
  json["notes"] = of.notes_on(result);
  json["unprotected"] = uncovered_json(model);
  for (std::size_t index = 0; index < model.layers.size(); ++index) {
    OrderedJson layer = layer_json(model.layers[index]);
    add_counts(layer, result.layers[index].tally);
    layer["overhead"] = result.layers[index].cost.overhead();
    layer.update(hardware_json(result, model, index));
    json["layers"].push_back(std::move(layer));
  }
  return json;
}

std::string sweep_csv(std::span<const Result> results, const ModelInfo& model, int engine_revision) {
  std::vector<OrderedJson> rows;
  for (const Result& result : results) {
    rows.push_back(summary_json(result, model, accurate_twin(result, results, model)));
    rows.back()[kRevisionKey] = engine_revision;
  }
  return csv_text(rows);
}

void check_exportable(const Config& config, const ModelInfo& model, const Path& path) {
  const auto has_row = [&](const Layer& layer) { return has_row_in_export(config.settings_of(layer.name)); };
  const auto has_integers = [&](const Layer& layer) {
    return config.settings_of(layer.name).format.is_quantised();
  };
  if (extension_of(path) == ".sv" && std::ranges::none_of(model.layers, has_integers))
    throw InputError("is for layers with integer accumulators, and there are none. Give --format int8.");
  if (is_whole_export(path) || std::ranges::any_of(model.layers, has_row)) return;
  throw InputError("would list no layer, as none is protected. Choose a protecting method, or export JSON.");
}

OrderedJson export_json(const Subject& subject, Selection selection, const Result& result) {
  const ModelInfo& model = subject.info();
  if (result.samples > 0) selection.samples = result.samples;
  OrderedJson json = to_json({result.config, subject.provenance(selection)});
  if (result.samples == 0) return json;
  OrderedJson& section = json["export"];
  section["result"] = summary_json(result, model);
  section["thresholds"] = OrderedJson::object();
  for (std::size_t index = 0; index < model.layers.size(); ++index) {
    const Layer& layer = model.layers[index];
    const LayerSettings settings = result.config.settings_of(layer.name);
    const std::optional<Calibration>& calibration = result.layers[index].calibration;
    if (has_row_in_export(settings))
      section["thresholds"][layer.name] =
          shipped_entry(layer.name, settings, layer.shape, calibration.value_or(Calibration()),
                        result.config.shipped.for_weights(model.sha256));
  }
  return json;
}

}  // namespace abft
