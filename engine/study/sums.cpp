#include "engine/study/sums.h"

#include "engine/study/recovery_events.h"

namespace abft {

Sums& Sums::operator+=(const Sums& other) {
  for (const auto part : {&Sums::right, &Sums::clean_right, &Sums::lost, &Sums::changed, &Sums::fp32_right})
    this->*part += other.*part;
  overhead += other.overhead;
  add_each(tallies, other.tallies);
  met_margin |= other.met_margin;
  seconds += other.seconds;
  launches_per_layer = std::max(launches_per_layer, other.launches_per_layer);
  return *this;
}

Result Sums::result(const Config& config, const ModelInfo& model, int trials) const {
  if (images() == 0) return {.config = config};
  Result result{.config = config,
                .images = images(),
                .trials = trials,
                .met_margin = met_margin,
                .accuracy = proportion(right, trials),
                .clean_accuracy = proportion(clean_right, 1),
                .drop = paired_difference(lost, trials),
                .sdc_rate = proportion(changed, trials),
                .seconds = seconds,
                .launches_per_layer = launches_per_layer,
                .fp32_accuracy = fp32_right.count == images() ? proportion(fp32_right, 1).value : -1};
  for (std::size_t layer = 0; layer < tallies.size(); ++layer) {
    result.layers.push_back(
        {tallies[layer], cost_of(tallies[layer], model.layers[layer].shape, images() * trials), {}});
    result.tally += tallies[layer];
    result.cost += result.layers.back().cost;
  }
  result.overhead = overhead.estimate(recovery_events(result, model));
  return result;
}

}  // namespace abft
