#pragma once

#include <span>
#include <vector>

// Errors that cancel in a GEMM's sum raise no alarm, and then all of them stay. In a language model's head
// that ruins the window. One such window in a thousand misses a target of 1%, and no check is long enough to
// see it.
namespace abft {

struct HeadErrors {
  std::vector<double> pool;  // Sizes in σ, of which a GEMM draws a Poisson number.
  double mean = 0;
  double sigma = 0;  // In nats.
  int tokens = 1;
};

// The mean loss of a token from such windows, in nats, for each threshold in σ.
std::vector<double> loss_from_cancellation(HeadErrors errors, std::span<const double> thresholds);

}  // namespace abft
