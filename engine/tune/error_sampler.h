#pragma once

#include <random>
#include <vector>

#include "kernels/common/gemm_view.h"

// Draws the errors of one GEMM after another, for the tuner's forecast.
namespace abft {

struct PlacedError {
  int row;
  int column;
  double size;  // In σ.
  Index tile = 0;
};

struct FaultyGemm {
  std::vector<PlacedError> errors;
  double sum = 0;  // Its magnitude is the GEMM's MSD.
  double squares = 0;
  double weight = 0;  // How much this draw counts in a mean.
};

// A Poisson count, given that it is not 0, from a uniform number in [0, 1).
Count at_least_one_error(double mean, double uniform);

// A GEMM gets a Poisson number of errors from the pool, at least one, at uniform places.
//
// GEMMs whose errors cancel are rare, but they pass T1 whole and so do most of the harm. They are therefore
// oversampled: a draw is kept with the chance 1 / w and then counts w times, where
//   w = clamp(64 |Σe| / √(Σe²), 1, 64).
class ErrorSampler {
 public:
  ErrorSampler(std::vector<double> pool, double mean_errors, const GemmShape& shape, std::uint64_t seed)
      : pool_(std::move(pool)), mean_(mean_errors), shape_(shape), random_(seed) {}

  void draw(FaultyGemm& gemm);

 private:
  int below(std::size_t count) {
    return std::uniform_int_distribution(0, static_cast<int>(count) - 1)(random_);
  }

  std::vector<double> pool_;
  double mean_;
  GemmShape shape_;
  std::mt19937_64 random_;
};

}  // namespace abft
