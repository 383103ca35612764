#pragma once

#include <span>

#include "engine/measures/statistics.h"

// Estimates a drop from groups of samples that were measured at different rates.
namespace abft {

// What each of one group's samples lost, from −1 to 1 or else in nats. A sample that ran several times gives
// its mean.
struct Losses {
  double count = 0;
  double sum = 0;
  double squares = 0;
  double largest_step = 0;  // What one changed answer adds to a loss. It is under 1 with rare faults.
  double share = 1;         // Of all samples, that are of this group.

  void add(double loss) {
    ++count;
    sum += loss;
    squares += loss * loss;
  }

  // As in `paired_difference`, two made-up losses keep this above 0 where nothing has changed yet.
  double variance_of_drop() const {
    const double padded = count + 2;
    const double mean = sum / padded;
    return share * share * ((squares + 2 * largest_step * largest_step) / padded - mean * mean) / padded;
  }
};

// The shares were themselves found among `sorted` samples. For one group, this is `paired_difference`.
inline Estimate drop_over(std::span<const Losses> groups, double sorted) {
  double value = 0;
  double centre = 0;
  double variance = 0;
  for (const Losses& group : groups) {
    if (group.share == 0) continue;
    value += group.share * group.sum / group.count;
    centre += group.share * group.sum / (group.count + 2);
    variance += group.variance_of_drop();
  }
  for (const Losses& group : groups)
    variance += group.share == 0 ? 0 : group.share * std::pow(group.sum / group.count - value, 2) / sorted;
  const double half = kZ * std::sqrt(variance);
  return {value, std::min(std::max(centre - half, -1.0), value),
          std::max(std::min(centre + half, 1.0), value)};
}

}  // namespace abft
