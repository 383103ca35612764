#include "engine/results/campaign.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/config_file.h"
#include "engine/config/migrations.h"
#include "engine/config/values.h"
#include "engine/model/token_summary.h"
#include "engine/results/tally_json.h"

namespace abft {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Uncovered, operation, reason, calls)  // NOLINT

namespace {

// Version 2 states the engine's revision. Releases that would pass over that stamp refuse the version.
constexpr int kCampaignVersion = 2;

[[noreturn]] void refuse_as_damaged() {
  throw InputError("has figures that do not fit it. Run that shard again.");
}

Json halves_of(Ratio::Wide sum) { return {static_cast<Count>(sum >> 64), static_cast<Count>(sum)}; }

Ratio::Wide joined(const Json& halves) {
  return Ratio::Wide{halves.at(0).get<Count>()} << 64 | halves.at(1).get<Count>();
}

Json json_of(const Scores& scores, const TaskInfo& task) {
  return {{"count", scores.count},
          {"sum", scores.sum},
          {"squares",
           task.has_graded_scores() ? halves_of(scores.squares) : Json(static_cast<Index>(scores.squares))}};
}

Scores scores_in(const Json& json, const RunInfo& of) {
  const bool is_graded = of.task->has_graded_scores();
  const Scores scores{
      json.at("count"), json.at("sum"),
      is_graded ? static_cast<__int128_t>(joined(json.at("squares"))) : json.at("squares").get<Index>()};
  const double largest = of.selection.trials * static_cast<double>(of.task->steps_in_score) *
                         (is_graded ? TokenSummary::kWorstLoss : 1);
  const auto count = static_cast<double>(scores.count);
  if (std::abs(static_cast<double>(scores.sum)) > count * largest || scores.squares < 0 ||
      static_cast<double>(scores.squares) > count * largest * largest * (1 + 1e-15))
    refuse_as_damaged();
  return scores;
}

Json json_of_stratum(const Sums& sums, const TaskInfo& task) {
  Json json{{"tallies", sums.tallies}, {"met_margin", sums.met_margin}, {"seconds", sums.seconds}};
  if (sums.launches_per_layer > 0) json["launches_per_layer"] = sums.launches_per_layer;
  for (std::size_t index = 0; index < task.measures.size(); ++index)
    json[std::string(task.measures[index].sums_key)] =
        json_of(sums.scores.empty() ? Scores() : sums.scores[index], task);
  for (const Ratio::Wide sum : sums.overhead.sums) json["overhead"].push_back(halves_of(sum));
  if (!sums.costs.empty()) json["costs"] = sums.costs;
  return json;
}

Sums stratum_in(const Json& json, const RunInfo& of) {
  Sums sums{.tallies = json.at("tallies"),
            .met_margin = json.at("met_margin"),
            .seconds = json.at("seconds"),
            .launches_per_layer = json.value("launches_per_layer", 0)};
  for (const Measure& measure : of.task->measures) {
    const std::string key(measure.sums_key);
    Scores& scores = sums.scores.emplace_back();
    if (!is_in_every_file(sums.scores.size() - 1) && !json.contains(key)) continue;
    scores = scores_in(json.at(key), of);
    if (scores.count != sums.samples()) refuse_as_damaged();
  }
  for (std::size_t index = 0; Ratio::Wide& sum : sums.overhead.sums)
    sum = joined(json.at("overhead").at(index++));
  sums.costs = json.value("costs", std::vector<Cost>());
  if (!sums.costs.empty() && sums.costs.size() != sums.tallies.size()) refuse_as_damaged();
  if (sums.samples() < 0 || sums.samples() > of.selection.samples ||
      sums.tallies.size() != (sums.samples() > 0 ? of.model.layers.size() : 0))
    refuse_as_damaged();
  return sums;
}

Json json_of(const StratifiedSums& sums, const TaskInfo& task) {
  Json json = json_of_stratum(sums.sampled, task);
  if (sums.has_strata())
    json.update(
        {{"chance_of_fault", sums.chance_of_fault}, {"fault_free", json_of_stratum(sums.fault_free, task)}});
  return json;
}

StratifiedSums sums_in(const Json& json, const RunInfo& of) {
  if (!json.contains("fault_free")) return {stratum_in(json, of)};
  StratifiedSums sums{stratum_in(json, of), stratum_in(json["fault_free"], of), json.at("chance_of_fault")};
  if (!sums.has_strata() || sums.chance_of_fault > 1 || sums.fault_free.samples() != sums.samples())
    refuse_as_damaged();
  return sums;
}

RunInfo run_info_in(const Json& json) {
  const Json& run = json.at("run");
  const auto whole = [](const Json& value, Index lowest, Index highest = 1 << 30) {
    return static_cast<int>(parse_whole_number(value.dump(), lowest, highest));
  };
  RunInfo of{{.source = {json.at("model")},
              .sha256 = run.at("model_sha256"),
              .classes = {whole(run.at("classes"), 0)},
              .uncovered = run.at("unprotected"),
              .batch = whole(run.at("batch"), 1),
              .device = parse_device(run.at("device").get<std::string>())},
             json.at("data"),
             run.at("labelled"),
             {whole(run.at("skip"), 0), whole(run.at("images"), 1, Selection::kMostSamples),
              whole(run.at("trials"), 1, Selection::kMostTrials), run.at("margin")},
             json.at("notes"),
             &task_named(run.at("task").get<std::string>())};
  for (const Json& layer : run.at("layers")) {
    of.model.layers.push_back(
        {layer.at("name"), layer.at("kind"),
         GemmShape::plain(whole(layer.at("m"), 1), whole(layer.at("k"), 1), whole(layer.at("n"), 1),
                          whole(layer.at("gemms"), 1), layer.at("fixed_weight"))});
    of.model.layers.back().shape.is_typical = layer.value("length_varies", false);
  }
  return of;
}

Campaign read_shard(const Path& path) {
  return within(path, [&] {
    const Json json = parse_json(read_text(path, Campaign::kLargestMiB));
    if (!json.contains("shard"))
      throw InputError("is not a shard's output. Run each shard with --shard I/N --json.");
    Campaign campaign = campaign_in(json["shard"]);
    const Selection part = campaign.shard.part_of(campaign.of.selection, campaign.of.model.batch);
    if (std::ranges::any_of(campaign.sums,
                            [&](const StratifiedSums& sums) { return sums.samples() != part.samples; }))
      refuse_as_damaged();
    return campaign;
  });
}

}  // namespace

Shard Shard::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos)
    throw InputError(in_quotes(text) + " is not a shard. Give I/N, from 0/8 to 7/8 for eight.");
  const auto count = static_cast<int>(parse_whole_number(text.substr(slash + 1), 1, kMost));
  return {static_cast<int>(parse_whole_number(text.substr(0, slash), 0, count - 1)), count};
}

Selection Shard::part_of(const Selection& whole, int batch) const {
  const Index end = whole.skip + whole.samples.value_or(0);
  const Index first_batch = whole.skip / batch;
  const Index batches = divide_up<Index>(end, batch) - first_batch;
  const auto start = [&](Index shard) {
    return std::clamp((first_batch + shard * batches / count) * batch, whole.skip, end);
  };
  return {start(index), start(index + 1) - start(index), whole.trials, whole.margin};
}

std::vector<Result> Campaign::results() const {
  std::vector<Result> all;
  all.reserve(sums.size());
  for (const StratifiedSums& point : sums)
    all.push_back(point.result(configs[all.size()], of.model, *of.task, of.selection.trials));
  return all;
}

Json Campaign::identity() const {
  const ModelInfo& model = of.model;
  Json json{{"command", command},
            {kRevisionKey, revision},
            {"task", of.task->name},
            {"model_sha256", model.sha256},
            {"data_and_preprocessing", fingerprint},
            {"device", name_of(model.device)},
            {"batch", model.batch},
            {"classes", model.classes.count},
            {"unprotected", model.uncovered},
            {"labelled", of.labelled},
            {"skip", of.selection.skip},
            {"images", of.selection.samples.value_or(0)},
            {"trials", of.selection.trials},
            {"margin", of.selection.margin},
            {"shards", shard.count}};
  for (const Layer& layer : model.layers) {
    const GemmShape& shape = layer.shape;
    json["layers"].push_back({{"name", layer.name},
                              {"kind", layer.kind},
                              {"m", shape.m},
                              {"k", shape.k()},
                              {"n", shape.n()},
                              {"gemms", shape.gemms},
                              {"fixed_weight", shape.fixed_weight}});
    if (shape.is_typical) json["layers"].back()["length_varies"] = true;
  }
  for (const Config& config : configs) json["configs"].push_back(Json(to_json(ConfigFile{config, {}})));
  return json;
}

Json to_json(const Campaign& campaign) {
  Json json{{"version", kCampaignVersion}, {"index", campaign.shard.index},
            {"run", campaign.identity()},  {"model", campaign.of.model.source.name},
            {"data", campaign.of.data},    {"notes", campaign.of.known},
            {"seconds", campaign.seconds}};
  for (const StratifiedSums& sums : campaign.sums) json["sums"].push_back(json_of(sums, *campaign.of.task));
  return json;
}

Campaign campaign_in(const Json& saved) try {
  if (saved.at("version") < 1 || saved.at("version") > kCampaignVersion)
    throw InputError("is from a later release. Update ABFT Explorer.");
  const Json json = migrated_campaign(saved);
  const Json& run = json.at("run");
  Campaign campaign{run.at("command"),
                    run_info_in(json),
                    run.at("data_and_preprocessing"),
                    Shard::parse(json.at("index").dump() + '/' + run.at("shards").dump()),
                    {},
                    {},
                    json.at("seconds"),
                    revision_in(run)};
  for (const Json& config : run.at("configs")) campaign.configs.push_back(config_in(config).config);
  for (const Json& sums : json.at("sums")) campaign.sums.push_back(sums_in(sums, campaign.of));
  if (campaign.sums.empty() || campaign.sums.size() != campaign.configs.size() ||
      campaign.of.model.layers.empty())
    refuse_as_damaged();
  return campaign;
} catch (const Json::exception& error) {
  throw InputError("is damaged: " + cause_of(error) + ". Run it again.");
}

Campaign merge_shards(std::span<const Path> paths) {
  Campaign whole = read_shard(paths.front());
  const Json identity = whole.identity();
  std::map<int, Path> seen{{whole.shard.index, paths.front()}};
  for (const Path& path : paths.subspan(1)) {
    const Campaign part = read_shard(path);
    within(path, [&] {
      if (part.revision != whole.revision) {
        throw InputError(
            fmt::format("is from engine revision {}, and {} from revision {}, so their figures do not add "
                        "up. Run all shards with one release.",
                        part.revision, printable(paths.front().string()), whole.revision));
      }
      if (const Json changes = Json::diff(identity, part.identity()); !changes.empty()) {
        throw InputError(fmt::format(
            "is of another run than {}: they differ in {}. Run all shards with the same options.",
            printable(paths.front().string()), in_quotes(changes[0]["path"].get<std::string>().substr(1))));
      }
      if (const auto [earlier, is_new] = seen.emplace(part.shard.index, path); !is_new)
        throw InputError(fmt::format("is shard {}, and so is {}. Give each shard once.", part.shard.index,
                                     printable(earlier->second.string())));
    });
    add_each(whole.sums, part.sums);
    whole.seconds += part.seconds;
  }
  std::vector<std::string> missing;
  for (int index = 0; index < whole.shard.count; ++index) {
    if (!seen.contains(index)) missing.push_back(std::to_string(index));
  }
  if (!missing.empty())
    throw InputError(fmt::format("Of {} shards, these are missing: {}. Run them, and give all.",
                                 whole.shard.count, brief_list(missing)));
  whole.shard = {};
  if (whole.revision != kEngineRevision) whole.of.known.push_back(revision_note(whole.revision));
  return whole;
}

}  // namespace abft
