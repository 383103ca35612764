#include "engine/results/printed_results.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/revision.h"
#include "engine/common/text.h"
#include "engine/config/json_object.h"
#include "engine/config/migrations.h"
#include "engine/config/values.h"
#include "engine/results/report.h"

namespace abft {
namespace {

constexpr std::uint64_t kLargestMiB = 256;

bool is_results(const Json& json) {
  return json.contains("points") || (json.contains("overhead") && json.contains("ber")) ||
         json.contains("shard");
}

Measures measures_in(const Json& point) {
  Measures measures{&task_named(point.at("task").get<std::string>())};
  for (std::size_t index = 0; const Measure& measure : measures.task->measures) {
    measures.estimates[index] = is_in_every_file(index) ? estimate_in(point, std::string(measure.name))
                                                        : Estimate::without_interval(NAN);
    ++index;
  }
  return measures;
}

// As it is typed. Empty where the method does not use the setting, or an old file does not state it.
std::string setting_in(const Json& point, Field field) {
  const Json value = point.value(name_of(field), Json());
  return value.is_null() ? "" : as_text(value);
}

std::string family_of(const Json& point) { return point.at("method").dump() + point.at("per_layer").dump(); }

// The values that one method has, for the method that has most.
std::set<std::string> values_of(const Json& points, Field field) {
  std::map<std::string, std::set<std::string>> by_family;
  for (const Json& point : points) by_family[family_of(point)].insert(setting_in(point, field));
  return std::ranges::max_element(by_family, {}, [](const auto& family) { return family.second.size(); })
      ->second;
}

// A method that does not use the setting is the same at each of its values.
std::vector<double> places_of(const Json& point, Field axis, const std::set<std::string>& all) {
  const std::string own = setting_in(point, axis);
  std::vector<double> places;
  for (const std::string& text : own.empty() ? all : std::set{own})
    places.push_back(axis == Field::ber ? parse_ber(text) : parse_threshold(text).value);
  return places;
}

std::string variant_of(const Json& point, std::span<const Field> fields) {
  std::vector<std::string> parts;
  for (const Field field : fields) {
    const std::string value = setting_in(point, field);
    if (value.empty()) continue;
    const Threshold number = parse_threshold(value);
    parts.push_back(info_of(field).title + std::string(" ") + exact_text(number.value) +
                    (number.in_sigma ? "σ" : ""));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void add_curves(Run& run, const Json& points) {
  std::map<Field, std::set<std::string>> values_by_field;
  for (const Field field : kSweptFields) values_by_field[field] = values_of(points, field);
  const auto count_of = [&](Field field) { return values_by_field.at(field).size(); };
  std::vector<Field> varied;
  std::ranges::copy_if(kSweptFields, std::back_inserter(varied),
                       [&](Field field) { return count_of(field) > 1; });
  const Field axis = varied.empty() ? Field::ber : std::ranges::max(varied, {}, count_of);
  std::erase(varied, axis);
  const std::set<std::string>& values = values_by_field.at(axis);
  const auto in_sigma =
      std::ranges::count_if(values, [](const std::string& text) { return text.ends_with("sigma"); });
  if (in_sigma > 0 && in_sigma < std::ssize(values))
    throw InputError("has thresholds both in σ and absolute, which share no axis. Sweep one kind at a time.");
  run.has_absolute_axis = (axis == Field::t1 || axis == Field::t2) && in_sigma == 0;
  run.results.over = static_cast<Over>(std::ranges::find(kSweptFields, axis) - kSweptFields.begin());
  std::vector<Curve>& curves = run.results.curves;
  std::map<std::string, std::size_t> curve_by_name;
  for (const Json& point : points) {
    const std::string method = point.at("method");
    const Curve own{method == "mixed" ? std::nullopt : std::optional(parse_method(method)),
                    {},
                    point.at("per_layer"),
                    variant_of(point, varied)};
    const auto [known, is_new] = curve_by_name.try_emplace(own.name(), curves.size());
    if (is_new) curves.push_back(own);
    for (const double place : places_of(point, axis, values)) {
      curves[known->second].points.push_back(
          {.x = place,
           .samples = parse_whole_number(point.at("images").dump(), 1, Selection::kMostSamples),
           .measures = measures_in(point),
           .overhead = estimate_in(point, "overhead")});
    }
  }
  for (Curve& curve : curves) std::ranges::stable_sort(curve.points, {}, &CurvePoint::x);
}

}  // namespace

Run printed_run(const Json& json, const std::string& name) {
  if (!is_results(json))
    throw InputError("holds no results. Give what `abft sweep`, `eval` or `merge` printed with --json.");
  if (json.contains("shard"))
    throw InputError("is one shard of a run. Join them all with `abft merge --json` first.");
  Json points = json.contains("points") ? json["points"] : Json::array({json});
  for (Json& point : points) point = migrated_printed_point(std::move(point));
  const Json& first = points.at(0);
  Run run{.name = name,
          .from = {.model = {json.value("model", "")}, .data = json.value("data", "")},
          .results = {.current = {.measures = {measures_in(first).task}}},
          .revision = revision_in(first),
          .is_printed = true,
          .notes = first.at("notes")};
  run.notes.insert(run.notes.begin(), "Measured in " + first.at("format").get<std::string>() + '.');
  const std::string note = revision_note(run.revision);
  if (!note.empty() && std::ranges::count(run.notes, note) == 0) run.notes.push_back(note);
  add_curves(run, points);
  return run;
}

Json read_printed(const Path& path) { return parse_json(read_text(path, kLargestMiB)); }

bool holds_results(const Path& path) try {
  return is_results(read_printed(path));
} catch (const InputError&) {
  return false;  // Whatever reads it next says what is wrong.
}

std::vector<Run> read_runs(const Path& path) {
  if (extension_of(path) == ".study") {
    WindowStudy study = read_window_study(path);
    study.current.name = path.stem();
    study.pins.insert(study.pins.begin(), as_pin(study.current));
    return study.pins;
  }
  return within(path, [&] {
    try {
      return std::vector{printed_run(read_printed(path), path.stem())};
    } catch (const Json::exception& error) {
      throw InputError("is damaged: " + cause_of(error) + ". Print it again.");
    }
  });
}

Run as_pin(Run run) {
  Snapshot& results = run.results;
  results.current.mistakes.clear();
  const std::optional<Method> own = results.curves.empty() ? std::nullopt : results.curves.front().method;
  std::erase_if(results.curves,
                [&](const Curve& curve) { return curve.method != own && curve.method != Method::accurate; });
  return run;
}

void add_run(std::vector<Run>& runs, Run run) {
  const std::string wanted = run.name;
  for (int number = 2; std::ranges::count(runs, run.name, &Run::name) > 0; ++number)
    run.name = fmt::format("{} ({})", wanted, number);
  runs.push_back(std::move(run));
}

}  // namespace abft
