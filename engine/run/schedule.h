#pragma once

#include "engine/model/model_info.h"
#include "engine/model/pass.h"

// Decides in which order passes run, and when sharing their work pays.
namespace abft {

// The order of a run's passes. Each thread tends to have a batch to itself, and takes it through one point
// after another, so that a pass finds the products of those before it.
struct Schedule {
  struct Item {
    Index batch;
    int trial;
    Index point;
  };

  Index first_batch;
  Index end_batch;
  int trials;
  Index points;
  int threads;

  Index passes_per_batch() const { return points * trials; }
  Index size() const { return (end_batch - first_batch) * passes_per_batch(); }
  Index side_by_side() const { return smaller<Index>(threads, end_batch - first_batch); }
  Item operator[](Index item) const;
};

// A GPU takes one pass at a time. Two more threads get the next batches ready meanwhile, each on all cores.
inline int passes_at_once(const ModelInfo& model, int cores) {
  return model.device == Device::cuda ? 3 : cores;
}

double draws_per_sample(std::span<const LayerAction> actions, const ModelInfo& model);

// How many layers from the first on a sample may well reach unchanged when there are more faults.
int layers_before_many_faults(std::span<const LayerAction> actions, const ModelInfo& model);

}  // namespace abft
