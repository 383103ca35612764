#include "engine/study/notebook.h"

#include "engine/common/error.h"
#include "engine/common/journal.h"
#include "engine/common/revision.h"
#include "engine/config/values.h"
#include "engine/study/json_forms.h"

namespace abft {

// JSON writes the NaN of a missing interval as null.
static void to_json(Json& json, const Estimate& estimate) {
  json = {{"value", estimate.value}, {"low", estimate.low}, {"high", estimate.high}};
}

static void from_json(const Json& json, Estimate& estimate) {
  estimate = json.at("low").is_null() ? Estimate::without_interval(json.at("value"))
                                      : Estimate{json.at("value"), json.at("low"), json.at("high")};
}

// The members' names are the file's keys. JSON has no infinity or NaN, and of these only `Peaks` of a survey
// may hold those. NOLINTBEGIN
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Operations, multiplications, additions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cost, detection, recovery, gemm_operations)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Peaks, x_sum, w_sum, gemm_deviation, tile_deviation, line_deviation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Quantisation, weight_scales, input_scale, weight_zero_point,
                                   input_zero_point)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Calibration, sigma, peaks, lowest, highest, quantisation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Histogram, finite, non_finite)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, msd, rcsd)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mistake, image, trial, truth, clean, faulty)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Result, images, trials, met_margin, accuracy, clean_accuracy,
                                                drop, sdc_rate, overhead, cost, tally, seconds, surveys,
                                                mistakes, fp32_accuracy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CurvePoint, x, y, images, accuracy, drop, overhead, cost,
                                                sdc_rate, met_margin)
// NOLINTEND

namespace {

constexpr int kVersion = 2;  // It states each run's engine revision, and may lack intervals.
constexpr std::array kOverNames{"ber", "t1", "t2", "block", "t1 and t2", "layer", "layer and bit"};

Json json_of(const Run& run) {
  const Snapshot& results = run.results;
  Json json{{"name", run.name},
            {kRevisionKey, run.revision},
            {"config", to_json(ConfigFile{results.current.config, run.from})},
            {"result", results.current},
            {"layers", Json::array()},
            {"curves_over", kOverNames.at(static_cast<std::size_t>(results.over))},
            {"curves", Json::array()}};
  for (const LayerResult& layer : results.current.layers)
    json["layers"].push_back({{"tally", layer.tally},
                              {"cost", layer.cost},
                              {"calibration", layer.calibration.value_or(Calibration())}});
  for (const Curve& curve : results.curves)
    json["curves"].push_back({{"method", curve.method ? text_of(*curve.method) : "config"},
                              {"points", curve.points},
                              {"per_layer", curve.per_layer}});
  return json;
}

Run run_in(const Json& json) {
  const ConfigFile file = config_in(json.at("config"));
  const auto* over = std::ranges::find(kOverNames, json.at("curves_over").get<std::string>());
  if (!file.provenance || over == kOverNames.end()) throw InputError("is damaged. Restore it from a copy.");
  Run run{json.at("name"),
          *file.provenance,
          {json.at("result"),
           static_cast<Over>(over - kOverNames.begin()),
           {},
           file.provenance->selection.images.value_or(1)},
          revision_in(json)};
  run.results.current.config = file.config;
  for (const Json& layer : json.at("layers"))
    run.results.current.layers.push_back(
        {layer.at("tally"), layer.at("cost"), layer.at("calibration").get<Calibration>()});
  for (const Json& curve : json.at("curves")) {
    const std::string method = curve.at("method");
    run.results.curves.push_back({method == "config" ? std::nullopt : std::optional(parse_method(method)),
                                  curve.at("points"), curve.value("per_layer", false)});
  }
  return run;
}

}  // namespace

void write_notebook(const Path& path, const Notebook& notebook) {
  Json json{{"study", "explore"},
            {"version", kVersion},
            {"fingerprint", notebook.fingerprint},
            {"current", json_of(notebook.current)},
            {"pins", Json::array()}};
  for (const Run& pin : notebook.pins) json["pins"].push_back(json_of(pin));
  write_file(path, json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

Notebook read_notebook(const Path& path) {
  Notebook notebook;
  Journal::read_as(path, "explore", kVersion, [&](const std::vector<Json>& lines) {
    notebook = {run_in(lines.front().at("current")), lines.front().at("fingerprint"), {}};
    for (const Json& pin : lines.front().at("pins")) notebook.pins.push_back(run_in(pin));
  });
  return notebook;
}

std::string kind_of_study(const Path& path) {
  const Json kind = Journal::read(path).front().at("study");
  return kind.is_string() ? kind.get<std::string>() : "";
}

}  // namespace abft
