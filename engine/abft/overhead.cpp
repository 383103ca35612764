#include "engine/abft/overhead.h"

namespace abft {

Cost& Cost::operator+=(const Cost& other) {
  detection = detection + other.detection;
  recovery = recovery + other.recovery;
  gemm_operations += other.gemm_operations;
  return *this;
}

Cost cost_of(const Tally& tally, const GemmShape& shape, bool fixed_weight, Count inferences) {
  const double m = shape.m;
  const double k = shape.k();
  const double n = shape.n();
  const auto checked = static_cast<double>(tally.checked);
  const double sums = k * n + m * n + (fixed_weight ? 0 : m * k);
  // Each tested tile and each located row or column takes one dot product of length K.
  const double recovery_terms = k * static_cast<double>(tally.tiles_tested + tally.lines_located);
  return {.detection = {checked * k, checked * (k + sums)},
          .recovery = {recovery_terms, recovery_terms + 2 * static_cast<double>(tally.cells_located)},
          .gemm_operations = 2 * m * k * n * shape.gemms * static_cast<double>(inferences)};
}

}  // namespace abft
