#include "engine/results/window_study.h"

#include "engine/common/error.h"
#include "engine/common/journal.h"
#include "engine/common/revision.h"
#include "engine/config/migrations.h"
#include "engine/config/values.h"
#include "engine/results/tally_json.h"

namespace abft {

// JSON writes the NaN of a missing interval as null.
static void to_json(Json& json, const Estimate& estimate) {
  json = {{"value", estimate.value}, {"low", estimate.low}, {"high", estimate.high}};
}

static void from_json(const Json& json, Estimate& estimate) {
  const auto number = [&](const char* key) {
    return json.at(key).is_null() ? NAN : json.at(key).get<double>();
  };
  estimate = {number("value"), number("low"), number("high")};
}

// The members' names are the file's keys. JSON has no infinity or NaN, and of these only `Peaks` of a survey
// may hold those. NOLINTBEGIN
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Peaks, x_sum, w_sum, gemm_deviation, tile_deviation, line_deviation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Quantisation, weight_scales, input_scale, weight_zero_point,
                                                input_zero_point, smoothing_shifts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Calibration, sigma, peaks, lowest, highest, quantisation,
                                                first_column_reach, blank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Histogram, finite, non_finite)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, msd, rcsd)
// NOLINTEND

static void to_json(Json& json, const ChangedToken& token) {
  json = {token.position, token.clean, token.faulty};
}
static void from_json(const Json& json, ChangedToken& token) { token = {json.at(0), json.at(1), json.at(2)}; }

static void to_json(Json& json, const Prediction& mistake) {
  json = {{"image", mistake.sample},
          {"trial", mistake.trial},
          {"truth", mistake.truth},
          {"clean", mistake.clean},
          {"faulty", mistake.faulty}};
  if (!mistake.changed_tokens.empty()) json["changed_tokens"] = mistake.changed_tokens;
}

static void from_json(const Json& json, Prediction& mistake) {
  mistake = {json.at("image"), json.at("trial"),  json.at("truth"),
             json.at("clean"), json.at("faulty"), json.value("changed_tokens", std::vector<ChangedToken>())};
}

namespace {

constexpr int kVersion = 2;  // It states each run's engine revision, and may lack intervals.
constexpr std::array kOverNames{"ber", "t1", "t2", "block", "t1 and t2", "layer", "layer and bit"};

// What a result and a point of a curve have in common.
template <class Figures>
Json with_figures(Json json, const Figures& figures) {
  json.update({{"images", figures.samples},
               {"met_margin", figures.met_margin},
               {"overhead", figures.overhead},
               {"cost", figures.cost}});
  for (std::size_t index = 0; const Measure& measure : figures.measures.task->measures)
    json[std::string(measure.name)] = figures.measures.estimates[index++];
  return json;
}

template <class Figures>
Figures with_figures_in(const Json& json, const TaskInfo& task, Figures figures) {
  figures.samples = json.at("images");
  figures.met_margin = json.value("met_margin", false);
  figures.overhead = json.at("overhead");
  figures.cost = json.at("cost");
  figures.measures = {&task, {}};
  for (const Measure& measure : task.measures)
    figures.measures.estimates.push_back(
        json.value(std::string(measure.name), Estimate::without_interval(NAN)));
  return figures;
}

Json json_of(const Result& result) {
  return with_figures({{"trials", result.trials},
                       {"tally", result.tally},
                       {"seconds", result.seconds},
                       {"surveys", result.surveys},
                       {"mistakes", result.mistakes}},
                      result);
}

Result result_in(const Json& json, const TaskInfo& task) {
  return with_figures_in(json, task,
                         Result{.trials = json.at("trials"),
                                .tally = json.at("tally"),
                                .seconds = json.at("seconds"),
                                .surveys = json.at("surveys"),
                                .mistakes = json.at("mistakes")});
}

Json json_of(const Curve& curve) {
  Json json{{"method", curve.method ? text_of(*curve.method) : "config"},
            {"points", Json::array()},
            {"per_layer", curve.per_layer}};
  if (!curve.variant.empty()) json["variant"] = curve.variant;
  for (const CurvePoint& point : curve.points) {
    json["points"].push_back(with_figures({{"x", point.x}, {"y", point.y}}, point));
    if (!point.first_predictions.empty()) json["points"].back()["predictions"] = point.first_predictions;
  }
  return json;
}

Curve curve_in(const Json& json, const TaskInfo& task) {
  const std::string method = json.at("method");
  Curve curve{method == "config" ? std::nullopt : std::optional(parse_method(method)),
              {},
              json.at("per_layer"),
              json.value("variant", "")};
  for (const Json& point : json.at("points")) {
    curve.points.push_back(with_figures_in(point, task, CurvePoint{point.at("x"), point.at("y")}));
    curve.points.back().first_predictions = point.value("predictions", std::vector<Prediction>());
  }
  return curve;
}

Json json_of(const Run& run) {
  const Snapshot& results = run.results;
  Json json{{"name", run.name},
            {kRevisionKey, run.revision},
            {"config", to_json(ConfigFile{results.current.config, run.from})},
            {"task", results.current.measures.task->name},
            {"result", json_of(results.current)},
            {"layers", Json::array()},
            {"curves_over", kOverNames.at(static_cast<std::size_t>(results.over))},
            {"curves", Json::array()},
            {"layer_names", run.layer_names},
            {"shown", run.is_shown},
            {"printed", run.is_printed},
            {"absolute_axis", run.has_absolute_axis},
            {"notes", run.notes}};
  for (const LayerResult& layer : results.current.layers)
    json["layers"].push_back({{"tally", layer.tally},
                              {"cost", layer.cost},
                              {"calibration", layer.calibration.value_or(Calibration())}});
  for (const Curve& curve : results.curves) json["curves"].push_back(json_of(curve));
  return json;
}

Run run_in(const Json& saved) {
  const Json json = migrated_window_run(saved);
  const TaskInfo& task = task_named(json.at("task").get<std::string>());
  const ConfigFile file = config_in(json.at("config"));
  const auto* over = std::ranges::find(kOverNames, json.at("curves_over").get<std::string>());
  if (!file.provenance || over == kOverNames.end()) throw InputError("is damaged. Restore it from a copy.");
  Run run{json.at("name"),
          *file.provenance,
          {result_in(json.at("result"), task),
           static_cast<Over>(over - kOverNames.begin()),
           {},
           file.provenance->selection.samples.value_or(1)},
          revision_in(json),
          json.value("layer_names", std::vector<std::string>()),
          json.value("shown", revision_in(json) == kEngineRevision),
          json.value("printed", false),
          json.value("absolute_axis", false),
          json.value("notes", std::vector<std::string>())};
  run.results.current.config = file.config;
  for (const Json& layer : json.at("layers"))
    run.results.current.layers.push_back(
        {layer.at("tally"), layer.at("cost"), layer.at("calibration").get<Calibration>()});
  for (const Json& curve : json.at("curves")) run.results.curves.push_back(curve_in(curve, task));
  return run;
}

}  // namespace

void write_window_study(const Path& path, const WindowStudy& window_study) {
  Json json{{"study", "explore"},
            {"version", kVersion},
            {"fingerprint", window_study.fingerprint},
            {"current", json_of(window_study.current)},
            {"pins", Json::array()},
            {"max_drop", window_study.allowed_drop}};
  for (const Run& pin : window_study.pins) json["pins"].push_back(json_of(pin));
  write_file(path, json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

WindowStudy read_window_study(const Path& path) {
  WindowStudy window_study;
  Journal::read_as(path, "explore", kVersion, [&](const std::vector<Json>& lines) {
    window_study = {run_in(lines.front().at("current")),
                    lines.front().at("fingerprint"),
                    {},
                    parse_allowed_drop(lines.front().value("max_drop", Json(kTolerableDrop)).dump())};
    for (const Json& pin : lines.front().at("pins")) window_study.pins.push_back(run_in(pin));
  });
  return window_study;
}

std::string kind_of_study(const Path& path) {
  const Json kind = Journal::read(path).front().at("study");
  return kind.is_string() ? kind.get<std::string>() : "";
}

}  // namespace abft
