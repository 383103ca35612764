#include "engine/measures/strata.h"

namespace abft {
namespace {

// The strata have the same samples, so their errors may go together, and the ends are weighted as the value
// is.
Estimate weighted(const Estimate& fault_free, const Estimate& faulty, double chance) {
  const auto part = [&](double Estimate::* end) {
    return fault_free.*end + chance * (faulty.*end - fault_free.*end);
  };
  return {part(&Estimate::value), part(&Estimate::low), part(&Estimate::high)};
}

// For the inferences of `whole`.
LayerResult weighted(const Result& fault_free, const Result& faulty, const Result& whole, std::size_t layer) {
  const auto mix = [&](auto amount_in) {
    const auto scaled = [&](const Result& part) {
      return static_cast<double>(amount_in(part.layers[layer])) *
             static_cast<double>(whole.samples * whole.trials) /
             static_cast<double>(part.samples * part.trials);
    };
    return scaled(fault_free) + whole.chance_of_fault * (scaled(faulty) - scaled(fault_free));
  };
  LayerResult mixed;
  for (const Counter& counter : kCounters)
    mixed.tally.*counter.member =
        std::llround(mix([&](const LayerResult& one) { return one.tally.*counter.member; }));
  for (const auto stage : {&Cost::detection, &Cost::recovery}) {
    for (const auto kind : {&Operations::multiplications, &Operations::additions})
      mixed.cost.*stage.*kind = mix([&](const LayerResult& one) { return one.cost.*stage.*kind; });
  }
  mixed.cost.gemm_operations = mix([](const LayerResult& one) { return one.cost.gemm_operations; });
  return mixed;
}

}  // namespace

StratifiedSums& StratifiedSums::operator+=(const StratifiedSums& other) {
  sampled += other.sampled;
  fault_free += other.fault_free;
  chance_of_fault = std::max(chance_of_fault, other.chance_of_fault);  // A shard without samples has none.
  return *this;
}

Result StratifiedSums::result(const Config& config, const ModelInfo& model, const TaskInfo& task,
                              int trials) const {
  if (!has_strata()) return sampled.result(config, model, task, trials);
  const Result faulty = sampled.result(config, model, task, trials_with_faults(trials));
  Result quiet = fault_free.result(config, model, task, 1);
  if (faulty.samples == 0 || quiet.samples == 0) return {.config = config, .measures = {&task}};
  Result whole{.config = config,
               .samples = std::min(faulty.samples, quiet.samples),
               .trials = trials,
               .chance_of_fault = chance_of_fault,
               .measures = faulty.measures,
               .overhead = weighted(quiet.overhead, faulty.overhead, chance_of_fault),
               .seconds = faulty.seconds + quiet.seconds,
               .launches_per_layer = faulty.launches_per_layer};
  // Protection that replaced no value without faults is no source of failures, and so of no doubt about them.
  const bool is_harmless = replaced_in(quiet.tally) == 0;
  for (std::size_t index = 0; index < task.measures.size(); ++index) {
    const Measure& measure = task.measures[index];
    const bool is_certain = is_harmless && measure.interval != Measure::Interval::proportion &&
                            fault_free.scores[index].count > 0 && fault_free.scores[index].squares == 0;
    if (!measure.depends_on_faults) continue;
    const auto mean_in = [&](const Result& part) {
      return mean_behind(measure, part.measures.estimates[index]);
    };
    whole.measures.estimates[index] = figure_for(
        measure, weighted(is_certain ? Estimate() : mean_in(quiet), mean_in(faulty), chance_of_fault));
  }
  for (std::size_t layer = 0; layer < faulty.layers.size(); ++layer) {
    whole.layers.push_back(weighted(quiet, faulty, whole, layer));
    whole.tally += whole.layers.back().tally;
    whole.cost += whole.layers.back().cost;
  }
  return whole;
}

}  // namespace abft
