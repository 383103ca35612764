#include "engine/abft/settings.h"

#include <algorithm>
#include <bit>

namespace abft {
namespace {

// A recomputation undoes a false alarm, so there the range may be tight. Zeroing does not, so its range has
// to hold the rare clean values that calibration did not meet.
double default_range(Method method, Uncorrectable action) {
  if (action == Uncorrectable::zero) return 2;
  return method == Method::guarded ? 0.6 : 1;
}

}  // namespace

EffectiveSettings effective(const LayerSettings& settings, const GemmShape& shape) {
  const Method method = settings.method;
  const bool guarded = method == Method::guarded;
  const Stages stages = guarded ? settings.stages : Stages::both;
  EffectiveSettings result{.ber = settings.ber,
                           .checksums = uses_checksums(method) && stages != Stages::range,
                           .vote = method == Method::tmr,
                           .format = settings.format,
                           .faults = settings.faults};
  result.faults.faulty_checks &= result.checksums;
  const bool tests_range = uses_range(method) && stages != Stages::checksums;
  if (!result.checksums && !tests_range) return result;
  const bool exact = method == Method::accurate || method == Method::block_accurate;
  result.uncorrectable = settings.uncorrectable.value_or(guarded ? Uncorrectable::recompute
                                                         : exact ? Uncorrectable::ignore
                                                                 : Uncorrectable::zero);
  if (tests_range) result.range = settings.range.value_or(default_range(method, result.uncorrectable));
  if (!result.checksums) return result;
  if (uses_thresholds(method)) {
    result.t1 = settings.t1;
    result.t2 = settings.t2;
  }
  if (uses_blocks(method) && Tiling(shape, settings.block).count() > 1) result.block = settings.block;
  result.guided = guarded && result.uncorrectable == Uncorrectable::recompute;
  return result;
}

Protection protection_for(const EffectiveSettings& settings, const Calibration& calibration) {
  const double t1 = settings.t1.absolute(calibration.sigma);
  const double t2 = settings.t2.absolute(calibration.sigma);
  return {.checksums = settings.checksums,
          .block = settings.block,
          .uncorrectable = settings.uncorrectable,
          .gemm_threshold = std::max(t1, calibration.gemm_floor()),
          .tile_threshold = std::max(t1, calibration.tile_floor()),
          .line_threshold = std::max(t2, calibration.line_floor()),
          .x_sum_limit = Calibration::kPoisonFactor * calibration.peaks.x_sum,
          .w_sum_limit = Calibration::kPoisonFactor * calibration.peaks.w_sum,
          .range = {settings.range > 0, static_cast<float>(settings.range * calibration.lowest),
                    static_cast<float>(settings.range * calibration.highest)},
          .guided = settings.guided,
          .vote = settings.vote,
          .round_off = calibration.line_floor()};
}

double expected_flips(const GemmShape& shape, const FaultSettings& faults) {
  const Exposure exposure = exposure_of(shape, faults);
  return faults.ber *
         static_cast<double>(exposure.units * exposure.steps * std::popcount(exposure.chosen_in_step()));
}

}  // namespace abft
