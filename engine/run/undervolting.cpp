#include "engine/run/undervolting.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/measures/charges.h"

namespace abft {
namespace {

constexpr std::array kSharesOfSamples{16, 4, 1};
constexpr Index kFewestToDecide = 8;
constexpr double kEarlyWidening = 1.5;  // Each further look is a further chance to err.

// Switching energy goes with the square of the voltage.
double net_energy(const Result& result, const ModelInfo& model, double share_of_voltage) {
  const Charge nominal = charge_of(result, model, CostKind::energy);
  const double saved = energy_on_array(result, model) * (1 - share_of_voltage * share_of_voltage);
  return nominal.share(nominal.gemms + nominal.extra() - saved);
}

bool is_clear(const Estimate& drop, double allowed) {
  const auto widened = [&](double end) { return drop.value + kEarlyWidening * (end - drop.value); };
  return widened(drop.high) <= allowed || widened(drop.low) > allowed;
}

// Each config runs on more samples only while it is near the target.
std::vector<Result> measure_until_clear(Evaluator& evaluator, std::span<const Request> requests,
                                        double allowed, const Monitor& monitor) {
  std::vector<Result> results(requests.size());
  for (const int share : kSharesOfSamples) {
    std::vector<Request> open;
    std::vector<Result*> places;
    for (std::size_t index = 0; index < requests.size(); ++index) {
      if (results[index].samples > 0 && is_clear(results[index].measures[Role::drop], allowed)) continue;
      open.push_back(requests[index]);
      places.push_back(&results[index]);
    }
    if (open.empty()) break;
    const Index all = evaluator.selection().samples.value_or(0);
    const Index samples = std::min(all, std::max(all / share, kFewestToDecide));
    for (std::size_t index = 0; Result& result : evaluator.advance(open, samples, monitor))
      *places[index++] = std::move(result);
  }
  return results;
}

}  // namespace

const VoltagePoint* VoltageCurve::lowest() const {
  const auto met = std::ranges::count_if(points, &VoltagePoint::meets_target);
  return met > 0 ? &points[met - 1] : nullptr;
}

const VoltagePoint* VoltageCurve::cheapest() const {
  return lowest() ? &*std::ranges::min_element(points.data(), lowest() + 1, {}, &VoltagePoint::energy)
                  : nullptr;
}

std::vector<VoltageCurve> undervolt(Evaluator& evaluator, std::span<const Config> configs,
                                    std::span<const SupplyLevel> levels, double allowed_drop,
                                    const Monitor& monitor) {
  const ModelInfo& model = evaluator.subject().info();
  std::vector<VoltageCurve> curves;
  for (const Config& config : configs) curves.push_back({config});
  for (const SupplyLevel& level : levels) {
    std::vector<VoltageCurve*> going;
    std::vector<Request> requests;
    for (VoltageCurve& curve : curves) {
      const bool has_failed = !curve.points.empty() && !curve.points.back().meets_target;
      if (has_failed || level.ber > highest_possible_ber(curve.config, model)) continue;
      going.push_back(&curve);
      requests.push_back({curve.config.with_highest_ber(level.ber, model.layer_names())});
    }
    const std::vector<Result> results = measure_until_clear(
        evaluator, requests, allowed_drop, monitor.as(fmt::format("Measuring at {} V", level.volts)));
    for (std::size_t index = 0; const Result& result : results) {
      const Estimate& drop = result.measures[Role::drop];
      going[index++]->points.push_back({level, result.samples, drop,
                                        net_energy(result, model, level.volts / levels.front().volts),
                                        drop.high <= allowed_drop});
    }
  }
  std::ranges::stable_sort(curves, {}, [](const VoltageCurve& curve) {
    return curve.lowest() ? curve.cheapest()->energy : INFINITY;
  });
  return curves;
}

}  // namespace abft
