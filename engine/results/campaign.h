#pragma once

#include "engine/common/revision.h"
#include "engine/measures/strata.h"
#include "engine/run/run_info.h"

// Saves a run as exact sums, so that it can be split into shards, resumed and merged.
namespace abft {

// One of `count` runs of whole batches, which together cover a selection.
struct Shard {
  static constexpr int kMost = 100'000;

  int index = 0;
  int count = 1;

  static Shard parse(std::string_view text);  // "3/8"
  Selection part_of(const Selection& whole, int batch) const;
};

// What `eval` or `sweep` has measured, in a form that can be saved, resumed and merged.
struct Campaign {
  static constexpr std::uint64_t kLargestMiB = 256;  // Of a shard or a checkpoint.

  std::string command;
  RunInfo of;  // Of all shards together.
  std::string fingerprint;
  Shard shard;
  std::vector<Config> configs;
  std::vector<StratifiedSums> sums;
  double seconds = 0;
  int revision = kEngineRevision;  // Of the engine that measured the sums.

  std::vector<Result> results() const;

  // All that has to agree between shards. Paths may differ from node to node.
  Json identity() const;
};

Json to_json(const Campaign& campaign);
Campaign campaign_in(const Json& json);

// From the JSON that the shards printed. They have to be all of one run, each once.
Campaign merge_shards(std::span<const Path> paths);

}  // namespace abft
