#pragma once

#include "engine/measures/result.h"

// Keeps a point's figures as exact sums.
namespace abft {

// All that a point's figures come from. Those of two sets of batches add up exactly to those of both.
struct Sums {
  std::vector<Scores> scores;  // By the task's measures. One that an old file lacks has a count of 0.
  Ratio overhead;
  std::vector<Tally> tallies;  // By layer.
  bool met_margin = false;
  double seconds = 0;
  int launches_per_layer = 0;
  std::vector<Cost> costs;  // By layer, where texts differ in length. Otherwise the tallies give them.

  Index samples() const { return scores.empty() ? 0 : scores.front().count; }
  Sums& operator+=(const Sums& other);

  // With nothing of what only a point that is shown in detail has.
  Result result(const Config& config, const ModelInfo& model, const TaskInfo& task, int trials) const;
};

template <class T>
void add_each(std::vector<T>& totals, const std::vector<T>& parts) {
  totals.resize(std::max(totals.size(), parts.size()));
  for (std::size_t index = 0; index < parts.size(); ++index) totals[index] += parts[index];
}

}  // namespace abft
