#include "engine/protection/overhead.h"

namespace abft {

Cost& Cost::operator+=(const Cost& other) {
  detection = detection + other.detection;
  recovery = recovery + other.recovery;
  gemm_operations += other.gemm_operations;
  return *this;
}

Cost cost_of(const Tally& tally, const GemmShape& shape, Count inferences) {
  const double m = shape.m;
  const double k = shape.k();
  const double n = shape.n();
  const auto checked = static_cast<double>(tally.checked);
  const double sums = k * n + m * n + (shape.fixed_weight ? 0 : m * k);
  const double repeats = m * k * n * static_cast<double>(tally.reruns);
  const double comparisons = m * n * static_cast<double>(tally.voted + tally.range_tested);
  // Each tested tile, located row or column and recomputed element takes one dot product of length K.
  const double recovery_terms =
      k * static_cast<double>(tally.tiles_tested + tally.lines_located + tally.recomputed);
  return {.detection = {checked * k + repeats, checked * (k + sums) + repeats + comparisons},
          .recovery = {recovery_terms, recovery_terms + 2 * static_cast<double>(tally.cells_located)},
          .gemm_operations = 2 * m * k * n * shape.gemms * static_cast<double>(inferences)};
}

}  // namespace abft
