#include "engine/abft/settings.h"

#include <algorithm>

namespace abft {

EffectiveSettings effective(const LayerSettings& settings, const GemmShape& shape) {
  EffectiveSettings result;
  result.ber = settings.ber;
  if (settings.method == Method::none) return result;
  result.checked = true;
  if (uses_thresholds(settings.method)) {
    result.t1 = settings.t1;
    result.t2 = settings.t2;
    result.uncorrectable = Uncorrectable::zero;
  }
  if (uses_blocks(settings.method) && Tiling(shape, settings.block).count() > 1)
    result.block = settings.block;
  result.uncorrectable = settings.uncorrectable.value_or(result.uncorrectable);
  return result;
}

Protection protection_for(const EffectiveSettings& settings, const Calibration& calibration) {
  const double t1 = settings.t1.absolute(calibration.sigma);
  const double t2 = settings.t2.absolute(calibration.sigma);
  return {.enabled = settings.checked,
          .block = settings.block,
          .uncorrectable = settings.uncorrectable,
          .gemm_threshold = std::max(t1, calibration.gemm_floor()),
          .tile_threshold = std::max(t1, calibration.tile_floor()),
          .line_threshold = std::max(t2, calibration.line_floor()),
          .x_sum_limit = Calibration::kPoisonFactor * calibration.peaks.x_sum,
          .w_sum_limit = Calibration::kPoisonFactor * calibration.peaks.w_sum};
}

}  // namespace abft
