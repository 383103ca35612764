#include "engine/tune/study_file.h"

#include "engine/common/error.h"
#include "engine/common/journal.h"
#include "engine/common/revision.h"
#include "engine/config/config_file.h"
#include "engine/config/values.h"
#include "engine/results/report.h"

namespace abft {
namespace {

constexpr int kVersion = 1;

Trial trial_in(const Json& json, std::size_t layers) {
  const auto* stage = std::ranges::find(kStageNames, json.at("stage").get<std::string>());
  Trial trial{.stage = static_cast<Stage>(stage - kStageNames.begin()),
              .cut_short = json.at("cut_short"),
              .clean_accuracy = json.at("clean_accuracy"),
              .accuracy = estimate_in(json, "accuracy"),
              .drop = estimate_in(json, "drop"),
              .overhead = json.at("overhead"),
              .seen = {json.at("images"), json.at("overhead_recovery"), json.at("drop"),
                       json.at("distortion"), json.at("distortion_squares")}};
  for (const Json& layer : json.at("layers")) {
    const auto threshold = [&](int place) { return parse_threshold(layer.at(place).dump()).value; };
    Choice& choice =
        trial.choices.emplace_back(layer.is_null() || layer.at(0).is_null()
                                       ? Choice{.checked = false}
                                       : Choice{threshold(0), threshold(1), parse_block(layer.at(2).dump())});
    if (layer.size() > 3) choice.range = parse_range(layer.at(3).dump());
  }
  const Observation& seen = trial.seen;
  if (stage == kStageNames.end() || trial.choices.size() != layers || seen.samples < 1 ||
      std::min({seen.recovery, seen.distortion, seen.distortion_squares}) < 0) {
    throw InputError("has a trial that does not fit it. Restore the file, or start another study.");
  }
  return trial;
}

SavedStudy study_in(const std::vector<Json>& lines, const Path& path) {
  const Json& header = lines.front();
  const bool accuracy = header.contains("target_accuracy");
  SavedStudy study{Setup::from(config_in(header.at("config")), path),
                   {parse_share(header.at(accuracy ? "target_accuracy" : "max_drop").dump()), accuracy,
                    header.at("may_leave_unchecked"),
                    parse_whole_number(header.at("held_out").dump(), 1, Selection::kMostSamples)},
                   header.at("layers"),
                   Journal::tag_of(header),
                   {},
                   revision_in(header)};
  for (const Json& line : std::span(lines).subspan(1)) {
    if (line.contains("budget")) {
      study.goal.budget = static_cast<int>(parse_whole_number(line["budget"].dump(), 1, Goal::kMostBudget));
    } else {
      study.trials.push_back(trial_in(line, study.layer_names.size()));
    }
  }
  return study;
}

}  // namespace

OrderedJson study_header(const Subject& subject, const Config& config, const Split& split, const Goal& goal) {
  return {{"study", "tune"},
          {"version", kVersion},
          {kRevisionKey, kEngineRevision},
          {"config", export_json(subject, split.front(), {.config = config})},
          {"fingerprint", subject.fingerprint()},
          {goal.target_is_accuracy ? "target_accuracy" : "max_drop", goal.target},
          {"may_leave_unchecked", goal.may_leave_unchecked},
          {"held_out", split.back().samples.value_or(0)},
          {"layers", subject.info().layer_names()}};
}

OrderedJson to_json(const Trial& trial) {
  OrderedJson json{{"stage", kStageNames.at(static_cast<std::size_t>(trial.stage))},
                   {"images", static_cast<Index>(trial.seen.samples)},
                   {"cut_short", trial.cut_short},
                   {"clean_accuracy", trial.clean_accuracy}};
  add_estimate(json, "accuracy", trial.accuracy);
  add_estimate(json, "drop", trial.drop);
  json.update({{"overhead", trial.overhead},
               {"overhead_recovery", trial.seen.recovery},
               {"distortion", trial.seen.distortion},
               {"distortion_squares", trial.seen.distortion_squares}});
  for (const Choice& choice : trial.choices) {
    OrderedJson layer = choice.checked ? OrderedJson{choice.t1, choice.t2, choice.block} : OrderedJson();
    if (choice.range > 0) layer[3] = choice.range;
    json["layers"].push_back(layer);
  }
  return json;
}

SavedStudy read_study(const Path& path) {
  SavedStudy study;
  Journal::read_as(path, "tune", kVersion,
                   [&](const std::vector<Json>& lines) { study = study_in(lines, path); });
  return study;
}

}  // namespace abft
