#include "commands/measure.h"
#include "engine/common/error.h"

namespace abft {

void run_merge(const Invocation& invocation) {
  const std::vector<Path> files(invocation.files.begin(), invocation.files.end());
  Outputs outputs = outputs_of(invocation);
  const std::optional<Path> csv = output_path(invocation.options, "csv", outputs);
  const Campaign campaign = merge_shards(files);
  if (csv && campaign.command != "sweep")
    throw InputError("--csv: is for the shards of a sweep. Leave it out.");
  (campaign.command == "sweep" ? report_sweep : report_eval)(campaign, invocation);
}

}  // namespace abft
