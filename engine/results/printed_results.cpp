#include "engine/results/printed_results.h"

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/revision.h"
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

PrintedResults results_in(const Json& json) {
  if (!is_results(json))
    throw InputError("holds no results. Give what `abft sweep`, `eval` or `merge` printed with --json.");
  if (json.contains("shard"))
    throw InputError("is one shard of a run. Join them all with `abft merge --json` first.");
  Json points = json.contains("points") ? json["points"] : Json::array({json});
  for (Json& point : points) point = migrated_printed_point(std::move(point));
  const Json& first = points.at(0);
  PrintedResults results{(json.contains("model") ? json["model"].get<std::string>() + " on " +
                                                       json.at("data").get<std::string>() + ", in "
                                                 : "In ") +
                             first.at("format").get<std::string>(),
                         {},
                         measures_in(first),
                         first.at("notes")};
  const int revision = revision_in(first);
  const std::string note = revision_note(revision);
  if (!note.empty() && std::ranges::count(results.notes, note) == 0) results.notes.push_back(note);
  for (const Json& point : points) {
    const std::string name = point.at("method");
    const std::optional<Method> method = name == "mixed" ? std::nullopt : std::optional(parse_method(name));
    const bool per_layer = point.at("per_layer");
    auto curve = std::ranges::find_if(results.curves, [&](const Curve& known) {
      return known.method == method && known.per_layer == per_layer;
    });
    if (curve == results.curves.end()) curve = results.curves.insert(curve, {method, {}, per_layer});
    curve->points.push_back(
        {.x = parse_ber(point.at("ber").dump()),
         .samples = parse_whole_number(point.at("images").dump(), 1, Selection::kMostSamples),
         .measures = measures_in(point),
         .overhead = estimate_in(point, "overhead")});
  }
  return results;
}

}  // namespace

bool holds_results(const Path& path) try {
  return is_results(parse_json(read_text(path, kLargestMiB)));
} catch (const InputError&) {
  return false;  // Whatever reads it next says what is wrong.
}

PrintedResults read_printed_results(const Path& path) {
  return within(path, [&] {
    try {
      return results_in(parse_json(read_text(path, kLargestMiB)));
    } catch (const Json::exception& error) {
      throw InputError("is damaged: " + cause_of(error) + ". Print it again.");
    }
  });
}

}  // namespace abft
