#include "engine/tune/distortion.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace abft {

double logit_change(std::span<const float> clean, std::span<const float> faulty) {
  const auto mean_of = [](std::span<const float> logits) {
    return std::accumulate(logits.begin(), logits.end(), 0.0) / static_cast<double>(logits.size());
  };
  const double clean_mean = mean_of(clean);
  const double shift = mean_of(faulty) - clean_mean;
  double spread = std::numeric_limits<float>::min();
  double change = 0;
  for (std::size_t index = 0; index < clean.size(); ++index) {
    spread += std::pow(clean[index] - clean_mean, 2);
    change += std::pow(faulty[index] - shift - clean[index], 2);
  }
  return std::isfinite(change) ? change / spread : std::numeric_limits<double>::infinity();
}

}  // namespace abft
