#pragma once

#include "commands/commands.h"
#include "engine/measures/precision.h"
#include "engine/results/campaign.h"

// What `eval`, `sweep` and `merge` share.
namespace abft {

// What --precision and --max-sdc ask of the first config.
Precision precision_in(const Options& options);

// Measures the configs on the whole selection or on its --shard, and calls `report` while the model is open.
// `outputs` has the files that `report` will write.
void measure(const Invocation& invocation, Setup& setup, Outputs& outputs, const std::string& command,
             const std::function<std::vector<Config>(const ModelInfo&)>& configs_for,
             const std::function<void(const Campaign&, Evaluator&)>& report);

// A shard's figures are followed by what `merge` needs.
void print_json(const Campaign& campaign, const Invocation& invocation,
                const std::function<OrderedJson()>& figures);

void report_eval(const Campaign& campaign, const Invocation& invocation);
void report_sweep(const Campaign& campaign, const Invocation& invocation);

}  // namespace abft
