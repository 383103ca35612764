#include "engine/tune/study_file.h"

#include "engine/common/error.h"
#include "engine/common/journal.h"
#include "engine/common/revision.h"
#include "engine/config/config_file.h"
#include "engine/config/values.h"
#include "engine/results/report.h"

namespace abft {
namespace {

// Version 2 has pins, methods, further limits and further stages.
constexpr int kVersion = 2;

Trial trial_in(const Json& json, std::size_t layers, Limit limit) {
  const auto* stage = std::ranges::find(kStageNames, json.at("stage").get<std::string>());
  Trial trial{.stage = static_cast<Stage>(stage - kStageNames.begin()),
              .ber_factor = json.value("ber_factor", 1.0),
              .cut_short = json.at("cut_short"),
              .trials = json.value("trials", 0),
              .clean_accuracy = json.at("clean_accuracy"),
              .accuracy = estimate_in(json, "accuracy"),
              .drop = estimate_in(json, "drop"),
              .overhead = json.contains("overhead_low") ? estimate_in(json, "overhead")
                                                        : Estimate::without_interval(json.at("overhead")),
              .seen = {json.at("images"), json.at("overhead_recovery"),
                       json.at(limit == Limit::sdc_rate ? "sdc_rate" : "drop"), json.at("distortion"),
                       json.at("distortion_squares"), json.value("share_sampled", 1.0)}};
  if (json.contains("sdc_rate")) trial.sdc_rate = estimate_in(json, "sdc_rate");
  if (json.contains("perplexity")) trial.perplexity = json["perplexity"].get<double>();
  trial.seen.loss = std::min(trial.seen.loss, 1.0);
  for (const Json& layer : json.at("layers")) {
    const auto threshold = [&](int place) { return parse_threshold(layer.at(place).dump()).value; };
    Choice& choice =
        trial.choices.emplace_back(layer.is_null() || layer.at(0).is_null()
                                       ? Choice{.checked = false}
                                       : Choice{threshold(0), threshold(1), parse_block(layer.at(2).dump())});
    const auto has = [&](std::size_t place) { return layer.size() > place && !layer.at(place).is_null(); };
    if (has(3)) choice.range = parse_range(layer.at(3).dump());
    if (has(4)) choice.method = parse_method(layer.at(4).get<std::string>());
    if (has(5)) choice.uncorrectable = parse_uncorrectable(layer.at(5).get<std::string>());
  }
  const Observation& seen = trial.seen;
  if (stage == kStageNames.end() || trial.choices.size() != layers || seen.samples < 1 ||
      seen.share_sampled <= 0 || std::min({seen.recovery, seen.distortion, seen.distortion_squares}) < 0) {
    throw InputError("has a trial that does not fit it. Restore the file, or start another study.");
  }
  return trial;
}

PinnedSettings pins_in(const Json& header) {
  PinnedSettings pins{.may_leave_unchecked = header.at("may_leave_unchecked")};
  if (!header.contains("pinned")) return pins;
  pins.fields.clear();
  for (const Json& pin : header["pinned"]) {
    const auto* field =
        std::ranges::find(kTunedFields, pin.at(1).get<std::string>(), [](Field one) { return name_of(one); });
    if (field == kTunedFields.end())
      throw InputError("pins a setting that cannot be tuned. Restore the file, or start another study.");
    pins.fields.emplace(pin.at(0), *field);
  }
  return pins;
}

SavedStudy study_in(const std::vector<Json>& lines, const Path& path) {
  const Json& header = lines.front();
  const auto* stated =
      std::ranges::find_if(kLimits, [&](const LimitInfo& limit) { return header.contains(limit.key); });
  const Limit limit = stated == kLimits.end() ? Limit::drop : static_cast<Limit>(stated - kLimits.begin());
  SavedStudy study{Setup::from(config_in(header.at("config")), path),
                   {parse_target(header.at(info_of(limit).key).dump(), limit), limit, pins_in(header),
                    parse_whole_number(header.at("held_out").dump(), 1, Selection::kMostSamples)},
                   header.at("layers"),
                   Journal::tag_of(header),
                   {},
                   revision_in(header)};
  for (const Json& line : std::span(lines).subspan(1)) {
    if (line.contains("budget")) {
      study.goal.budget = static_cast<int>(parse_whole_number(line["budget"].dump(), 1, Goal::kMostBudget));
    } else {
      study.trials.push_back(trial_in(line, study.layer_names.size(), limit));
    }
  }
  return study;
}

}  // namespace

OrderedJson study_header(const Subject& subject, const Config& config, const Split& split, const Goal& goal) {
  OrderedJson pinned = OrderedJson::array();
  for (const auto& [layer, field] : goal.pins.fields)
    pinned.push_back(OrderedJson::array({layer, name_of(field)}));
  return {{"study", "tune"},
          {"version", kVersion},
          {kRevisionKey, kEngineRevision},
          {"config", export_json(subject, split.search, {.config = config})},
          {"fingerprint", subject.fingerprint()},
          {info_of(goal.limit).key, goal.target},
          {"pinned", pinned},
          {"may_leave_unchecked", goal.pins.may_leave_unchecked},
          {"held_out", split.held_out.samples.value_or(0)},
          {"layers", subject.info().layer_names()}};
}

OrderedJson to_json(const Trial& trial) {
  OrderedJson json{{"stage", kStageNames.at(static_cast<std::size_t>(trial.stage))},
                   {"images", static_cast<Index>(trial.seen.samples)},
                   {"cut_short", trial.cut_short},
                   {"clean_accuracy", trial.clean_accuracy}};
  add_estimate(json, "accuracy", trial.accuracy);
  add_estimate(json, "drop", trial.drop);
  if (trial.trials > 0) {
    json["trials"] = trial.trials;
    add_estimate(json, "sdc_rate", trial.sdc_rate);
    add_estimate(json, "overhead", trial.overhead);
  }
  if (trial.perplexity) json["perplexity"] = *trial.perplexity;
  if (trial.ber_factor != 1) json["ber_factor"] = trial.ber_factor;
  if (trial.seen.share_sampled != 1) json["share_sampled"] = trial.seen.share_sampled;
  json.update({{"overhead", trial.overhead.value},
               {"overhead_recovery", trial.seen.recovery},
               {"distortion", trial.seen.distortion},
               {"distortion_squares", trial.seen.distortion_squares}});
  for (const Choice& choice : trial.choices) {
    OrderedJson layer = choice.checked ? OrderedJson{choice.t1, choice.t2, choice.block} : OrderedJson();
    if (choice.range > 0) layer[3] = choice.range;
    if (choice.method) layer[4] = text_of(*choice.method);
    if (choice.uncorrectable) layer[5] = text_of(*choice.uncorrectable);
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
