#include "engine/tune/error_sampler.h"

#include <algorithm>

#include "kernels/common/fault_stream.h"

namespace abft {

// Quantiles up to exp(−mean) would give no error at all.
Count at_least_one_error(double mean, double uniform) {
  return std::max<Count>(poisson_quantile(mean, std::lerp(std::exp(-mean), 1, uniform)), 1);
}

void ErrorSampler::draw(FaultyGemm& gemm) {
  constexpr double kMostFavoured = 64;
  std::uniform_real_distribution uniform;
  do {
    gemm.errors.resize(at_least_one_error(mean_, uniform(random_)));
    gemm.sum = gemm.squares = 0;
    for (PlacedError& error : gemm.errors) {
      error.size = pool_[below(pool_.size())];
      gemm.sum += error.size;
      gemm.squares += error.size * error.size;
    }
    gemm.weight =
        std::clamp(kMostFavoured * std::abs(gemm.sum) / std::sqrt(gemm.squares), 1.0, kMostFavoured);
  } while (uniform(random_) * gemm.weight > 1);
  for (PlacedError& error : gemm.errors) error = {below(shape_.m), below(shape_.n()), error.size};
}

}  // namespace abft
