#include "engine/tune/cancellation.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/model/token_summary.h"
#include "engine/tune/error_sampler.h"

namespace abft {
namespace {

constexpr double kErrorsSummed = 1 << 21;
constexpr double kMostWindows = 1 << 14;
constexpr double kFewestWindows = 16;
constexpr double kUsualLead = 32;  // Of the likeliest logit over any other, in σ.

}  // namespace

// Only the other errors are drawn. The chance that the last one cancels them is counted in the sorted pool,
// which takes far fewer draws than waiting for it would.
std::vector<double> loss_from_cancellation(HeadErrors errors, std::span<const double> thresholds) {
  std::vector<double> losses(thresholds.size());
  std::vector<double>& pool = errors.pool;
  if (pool.empty() || errors.mean <= 0) return losses;
  std::ranges::sort(pool);
  // Each error raises its token's loss by as much as it overtakes the likeliest logit.
  const auto harm_of = [&](double error) {
    return std::clamp((error - kUsualLead) * errors.sigma, 0.0, double{TokenSummary::kWorstLoss});
  };
  std::mt19937_64 random(pool.size());
  std::uniform_real_distribution uniform;
  const auto windows =
      static_cast<int>(std::clamp(kErrorsSummed / errors.mean, kFewestWindows, kMostWindows));
  for (int window = 0; window < windows; ++window) {
    const Count count = at_least_one_error(errors.mean, uniform(random));
    double sum = 0;
    double harm = 0;
    for (Count other = 1; other < count; ++other) {
      const double error = pool[random() % pool.size()];
      sum += error;
      harm += harm_of(error);
    }
    const double loss = std::min<double>((harm + harm_of(-sum)) / errors.tokens, TokenSummary::kWorstLoss);
    for (std::size_t step = 0; step < losses.size(); ++step) {
      const auto cancelling = std::ranges::upper_bound(pool, thresholds[step] - sum) -
                              std::ranges::lower_bound(pool, -thresholds[step] - sum);
      losses[step] += loss * static_cast<double>(cancelling) / static_cast<double>(pool.size());
    }
  }
  for (double& loss : losses) loss *= -std::expm1(-errors.mean) / windows;
  return losses;
}

}  // namespace abft
