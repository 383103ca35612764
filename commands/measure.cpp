#include "commands/measure.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/config/values.h"
#include "engine/results/resumable_run.h"

namespace abft {

Precision precision_in(const Options& options) {
  Precision precision;
  options.read("precision", [&](const std::string& text) { precision.share = parse_margin(text); });
  options.read("max-sdc", [&](const std::string& text) { precision.max_sdc = parse_share(text); });
  if (precision.is_asked() &&
      (options.given("shard") || options.given("checkpoint") || options.given("margin")))
    throw InputError(
        "--precision and --max-sdc choose the size of the run as it goes, and so do not go with --shard, "
        "--checkpoint or --margin. Leave one out.");
  return precision;
}

void measure(const Invocation& invocation, Setup& setup, Outputs& outputs, const std::string& command,
             const std::function<std::vector<Config>(const ModelInfo&)>& configs_for,
             const std::function<void(const Campaign&, Evaluator&)>& report) {
  const Options& options = invocation.options;
  Campaign campaign{command};
  const Precision precision = precision_in(options);
  options.read("shard", [&](const std::string& text) {
    campaign.shard = Shard::parse(text);
    if (setup.selection.margin > 0 || options.given("export") || options.given("logits"))
      throw InputError(
          "does not go with --margin, --export or --logits, which need all samples. Leave one out.");
  });
  const std::optional<Path> checkpoint_path = output_path(options, "checkpoint", outputs);
  ProgressBar progress(invocation.monitor);
  const Subject subject = open_subject(setup, progress.monitor());
  outputs.protect(subject);
  campaign.of = Evaluator(subject, setup.selection).run_info();
  campaign.configs = configs_for(subject.info());
  if (options.given("shard")) campaign.fingerprint = subject.fingerprint();

  const bool keep_logits = options.given("logits").has_value();
  const Selection all = campaign.of.selection;
  for (std::optional next = precision.first_run(all); next;) {
    campaign.of.selection = *next;
    campaign.sums.clear();
    // One pass over the samples has no use for them afterwards.
    Evaluator evaluator(subject, campaign.shard.part_of(campaign.of.selection, subject.info().batch),
                        {.threads = setup.threads,
                         .keep_logits = keep_logits,
                         .memory = {.inputs = 0},
                         .is_single_pass = true,
                         .measures_divergence = true,
                         .keep_whole_logits = keep_logits});
    ResumableRun checkpoint(campaign, checkpoint_path, !keep_logits);
    checkpoint.inform = [&](const std::string& message) {
      progress.clear();
      fmt::print(stderr, "abft: {}\n", message);
    };
    checkpoint.run(evaluator, progress.monitor());
    campaign.sums.resize(campaign.configs.size());  // A shard may have no samples.
    next = precision.run_after(campaign.results().front(), all);
    if (!next) {
      progress.clear();
      report(campaign, evaluator);
      flush_output();
    }
    checkpoint.discard();
  }
}

void print_json(const Campaign& campaign, const Invocation& invocation,
                const std::function<OrderedJson()>& figures) {
  OrderedJson json = campaign.sums.front().samples() > 0 ? figures() : OrderedJson();
  // Merged shards may be from another engine than this one.
  json[kRevisionKey] = campaign.revision;
  if (json.contains("points")) {
    for (OrderedJson& point : json["points"]) point[kRevisionKey] = campaign.revision;
  }
  if (invocation.options.given("shard")) json["shard"] = to_json(campaign);
  invocation.emit(json);
}

}  // namespace abft
