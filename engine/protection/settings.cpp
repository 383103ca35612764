#include "engine/protection/settings.h"

#include <algorithm>
#include <bit>

namespace abft {

EffectiveSettings effective(const LayerSettings& settings, const GemmShape& shape) {
  const MethodInfo& method = info_of(settings.method);
  const Stages on = has_two_stages(settings.method) ? settings.stages : Stages::both;
  EffectiveSettings result{.ber = settings.ber,
                           .checksums = method.stages.checksums && on != Stages::range,
                           .range_test = method.stages.range_test && on != Stages::checksums,
                           .runs = method.stages.runs,
                           .format = settings.format,
                           .faults = settings.faults};
  result.faults.faulty_checks &= result.checksums;
  if (!result.checksums && !result.range_test) return result;
  result.uncorrectable = settings.uncorrectable.value_or(method.uncorrectable);
  const UncorrectableInfo& action = info_of(result.uncorrectable);
  if (result.range_test || action.needs_range)
    result.range = settings.range.value_or(std::max(method.range, action.least_range));
  if (!result.checksums) return result;
  if (method.stages.thresholds) {
    result.t1 = settings.t1;
    result.t2 = settings.t2;
  }
  if (method.stages.tiles && (shape.is_typical || Tiling(shape, settings.block).count() > 1))
    result.block = settings.block;
  result.weighted = method.stages.weighted;
  result.guided = method.stages.guided_search && result.uncorrectable == Uncorrectable::recompute;
  return result;
}

Protection protection_for(const EffectiveSettings& settings, const Calibration& calibration) {
  const double t1 = settings.t1.absolute(calibration.sigma);
  const double t2 = settings.t2.absolute(calibration.sigma);
  const auto range_at = [&](bool enabled, double share) {
    return RangeTest{enabled, static_cast<float>(share * calibration.lowest),
                     static_cast<float>(share * calibration.highest)};
  };
  const bool repeats_outliers = settings.range_test && settings.uncorrectable == Uncorrectable::recompute;
  // Now and then a later token has the first one's huge values, and the model needs them. So any limit past
  // which a value is replaced has to allow for those.
  const double reach = calibration.first_column_reach;
  const bool replaces_outliers =
      settings.uncorrectable == Uncorrectable::zero || settings.uncorrectable == Uncorrectable::clamp;
  return {.checksums = settings.checksums,
          .block = settings.block,
          .uncorrectable = settings.uncorrectable,
          .gemm_threshold = std::max(t1, calibration.gemm_floor()),
          .tile_threshold = std::max(t1, calibration.tile_floor()),
          .line_threshold = std::max(t2, calibration.line_floor()),
          .x_sum_limit = Calibration::kPoisonFactor * calibration.peaks.x_sum,
          .w_sum_limit = Calibration::kPoisonFactor * calibration.peaks.w_sum,
          .range = range_at(settings.range_test, settings.range * (replaces_outliers ? reach : 1)),
          .guided = settings.guided,
          .runs = settings.runs,
          .round_off = calibration.line_floor(),
          .plausible = repeats_outliers ? range_at(true, std::max(settings.range, kHarmlessRange) * reach)
                                        : Protection().plausible,
          .weighted = settings.weighted,
          .first_column_reach = static_cast<float>(calibration.first_column_reach),
          .blank = static_cast<float>(calibration.blank)};
}

double expected_flips(const GemmShape& shape, const FaultSettings& faults) {
  const Exposure exposure = exposure_of(shape, faults);
  return faults.ber *
         static_cast<double>(exposure.units * exposure.steps * std::popcount(exposure.chosen_in_step()));
}

}  // namespace abft
