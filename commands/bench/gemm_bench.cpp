#include "commands/bench/gemm_bench.h"

#include <numeric>
#include <random>
#include <stdexcept>

#include "commands/bench/contest.h"
#include "engine/model/lone_gemm.h"
#include "engine/protection/settings.h"

namespace abft {

GemmTiming time_protected_gemm(int side, Device device, const Monitor& monitor) {
  std::minstd_rand random(side);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> w(Index{side} * side);
  std::vector<float> x(w.size());
  for (std::vector<float>* operand : {&w, &x})
    std::ranges::generate(*operand, [&] { return uniform(random); });
  const LoneGemm gemm(side, side, side, w, device);
  const Calibration calibration{std::sqrt(side) / 3, gemm.run(x, {.surveying = Surveying::gemms}).peaks};
  const LayerAction task{.protection =
                             protection_for(effective({}, GemmShape::plain(side, side, side)), calibration)};

  const double first = std::inner_product(w.begin(), w.begin() + side, x.begin(), 0.0);
  if (!(std::abs(gemm.run(x, task, 1e6).y.front() - first) < 1e-3 * calibration.sigma))
    throw std::runtime_error("the protected GEMM does not repair an error");
  std::vector<double> seconds;
  std::vector<double> slowdowns;
  for (int round = 0; round < (side > 2048 && device == Device::cpu ? 3 : 15); ++round) {
    monitor.report("Timing GEMMs");
    const LoneGemm::Outcome outcome = gemm.run(x, task);
    if (outcome.tally.alarms > 0) throw std::runtime_error("the protected GEMM raises a false alarm");
    seconds.push_back(outcome.gemm_seconds);
    slowdowns.push_back(outcome.check_seconds / outcome.gemm_seconds);
  }
  return {median_of(seconds), median_of(slowdowns)};
}

}  // namespace abft
