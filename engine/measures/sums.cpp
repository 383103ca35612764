#include "engine/measures/sums.h"

#include "engine/measures/recovery_events.h"

namespace abft {

Sums& Sums::operator+=(const Sums& other) {
  add_each(scores, other.scores);
  overhead += other.overhead;
  add_each(tallies, other.tallies);
  add_each(costs, other.costs);
  met_margin |= other.met_margin;
  seconds += other.seconds;
  launches_per_layer = std::max(launches_per_layer, other.launches_per_layer);
  return *this;
}

Result Sums::result(const Config& config, const ModelInfo& model, const TaskInfo& task, int trials) const {
  if (samples() == 0) return {.config = config, .measures = {&task}};
  Result result{.config = config,
                .samples = samples(),
                .trials = trials,
                .met_margin = met_margin,
                .measures = {&task},
                .seconds = seconds,
                .launches_per_layer = launches_per_layer};
  for (std::size_t index = 0; index < task.measures.size(); ++index)
    result.measures.estimates[index] = estimate_of(task, task.measures[index], scores[index], trials);
  for (std::size_t layer = 0; layer < tallies.size(); ++layer) {
    result.layers.push_back({tallies[layer],
                             !costs.empty()
                                 ? costs[layer]
                                 : cost_of(tallies[layer], model.layers[layer].shape, samples() * trials),
                             {}});
    result.tally += tallies[layer];
    result.cost += result.layers.back().cost;
  }
  result.overhead = overhead.estimate(recovery_events(result, model));
  return result;
}

}  // namespace abft
