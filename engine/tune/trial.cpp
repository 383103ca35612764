#include "engine/tune/trial.h"

#include <algorithm>

namespace abft {

std::uint64_t seed_for(std::uint64_t seed, Stage stage, std::size_t trial) {
  constexpr std::uint64_t kStride = 1'000'003;  // Clear of the seeds that people try next.
  return seed + kStride * (is_search(stage) ? 3 + trial : stage == Stage::held_out ? 2 : 1);
}

const Estimate& Trial::figure(Limit limit) const {
  return *std::array{&drop, &accuracy, &sdc_rate, &overhead, &drop}.at(static_cast<std::size_t>(limit));
}

// The overhead of a single batch has no interval, and then stands as it is.
Estimate Trial::slack(const Goal& goal) const {
  const Estimate& own = figure(goal.limit);
  const double value = goal.slack(own.value);
  if (!own.has_interval()) return {value, value, value};
  return {value, std::min(goal.slack(own.low), goal.slack(own.high)),
          std::max(goal.slack(own.low), goal.slack(own.high))};
}

const Trial* check_of(std::span<const Trial> trials, const Choices& choices) {
  const auto found = std::ranges::find_if(
      trials, [&](const Trial& trial) { return is_check(trial.stage) && trial.choices == choices; });
  return found == trials.end() ? nullptr : &*found;
}

const Trial* best_of(std::span<const Trial> trials, Stage stage, const Goal& goal) {
  const Trial* best = nullptr;
  for (const Trial& trial : trials) {
    if (trial.stage == stage && trial.meets_with_margin(goal) && (!best || trial.beats(*best, goal)))
      best = &trial;
  }
  return best;
}

}  // namespace abft
