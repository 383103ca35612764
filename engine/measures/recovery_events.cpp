#include "engine/measures/recovery_events.h"

#include "kernels/common/protect.h"

namespace abft {
namespace {

// Whether a huge error can leave the layer, and so poison every later GEMM or put it out of range.
bool lets_errors_pass(const EffectiveSettings& settings) {
  const FaultModel& faults = settings.faults;
  const bool repairs = settings.runs > 1 || settings.uncorrectable != Uncorrectable::ignore;
  return settings.ber > 0 && (!faults.site.is_transient || faults.faulty_checks || !repairs);
}

// The most that one fault can plausibly cost in one GEMM, which is a search of all its tiles.
Tally dearest_recovery(const EffectiveSettings& settings, const GemmShape& shape, bool errors_arrive) {
  const Count m = shape.m;
  const Count n = shape.n();
  Tally tally;
  if (settings.checksums) {
    const Tiling tiling(shape, settings.block);
    tally.tiles_tested = tiling.count();
    charge_full_search<OneThread>(tally, {.weighted = settings.weighted}, shape, tiling);
  }
  // A value that is out of range stands once it has come out the same twice.
  if (settings.uncorrectable == Uncorrectable::recompute)
    tally.recomputed = errors_arrive ? 2 * m * n : m + n;
  if (settings.runs == 2) tally.recomputed = 1;
  return tally;
}

// If alarms struck GEMMs independently and all cost the same, their total cost would have this variance.
double variance_of_alarms(Tally tally, const GemmShape& shape) {
  if (tally.alarms == 0) return 0;
  tally.recomputed = 0;  // The range test recomputes without an alarm.
  const double cost = cost_of(tally, shape, 1).recovery.total();
  return cost * cost * (1 / static_cast<double>(tally.alarms) - 1 / static_cast<double>(tally.checked));
}

}  // namespace

Ratio::Events recovery_events(const Result& result, const ModelInfo& model) {
  Ratio::Events events{.fixed = result.cost.detection.total(),
                       .draws = static_cast<double>(result.samples * result.trials)};
  bool errors_arrive = result.config.hardware.has_faults();
  double chain = 0;  // The cost of all GEMMs that one escaped error reaches.
  for (std::size_t index = 0; index < result.layers.size(); ++index) {
    const Layer& layer = model.layers[index];
    const EffectiveSettings settings = effective(result.config.settings_of(layer.name), layer.shape);
    errors_arrive |= lets_errors_pass(settings);
    const Tally dearest = dearest_recovery(settings, layer.shape, errors_arrive);
    const double cost = cost_of(dearest, layer.shape, 1).recovery.total();
    if (errors_arrive) chain += layer.shape.gemms * cost;
    events.largest = std::max({events.largest, cost, chain});
    events.least_variance += variance_of_alarms(result.layers[index].tally, layer.shape);
  }
  return events;
}

}  // namespace abft
