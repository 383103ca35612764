#pragma once

#include "engine/study/point.h"

namespace abft {

// All that a point's figures come from. Those of two sets of batches add up exactly to those of both.
struct Sums {
  Scores right;
  Scores clean_right;
  Scores lost;
  Scores changed;
  Ratio overhead;
  std::vector<Tally> tallies;  // By layer.
  bool met_margin = false;
  double seconds = 0;
  int launches_per_layer = 0;
  Scores fp32_right;  // Without faults. Sums of earlier releases have none.

  Index images() const { return right.count; }
  Sums& operator+=(const Sums& other);

  // With nothing of what only a point in focus has.
  Result result(const Config& config, const ModelInfo& model, int trials) const;
};

template <class T>
void add_each(std::vector<T>& totals, const std::vector<T>& parts) {
  totals.resize(std::max(totals.size(), parts.size()));
  for (std::size_t index = 0; index < parts.size(); ++index) totals[index] += parts[index];
}

}  // namespace abft
