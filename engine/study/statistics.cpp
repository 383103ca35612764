#include "engine/study/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace abft {
namespace {

constexpr double kZ = 1.959963984540054;

}  // namespace

Estimate proportion(const Scores& scores, int trials) {
  const double p = scores.sum / scores.count;
  const double variance = scores.squares / scores.count - p * p;
  // Where every score is 0 or every score is 1, nothing shows that more trials taught more.
  const double gain = p > 0 && p < 1 ? p * (1 - p) / std::max(variance, p * (1 - p) / trials) : 1;
  const double n = scores.count * std::max(gain, 1.0);
  const double centre = p + kZ * kZ / (2 * n);
  const double half = kZ * std::sqrt(p * (1 - p) / n + kZ * kZ / (4 * n * n));
  const double scale = 1 + kZ * kZ / n;
  return {p, std::clamp((centre - half) / scale, 0.0, p), std::clamp((centre + half) / scale, p, 1.0)};
}

Estimate paired_difference(const Scores& differences) {
  const double n = differences.count + 2;
  const double centre = differences.sum / n;
  const double half = kZ * std::sqrt(((differences.squares + 2) / n - centre * centre) / n);
  return {differences.sum / differences.count, std::max(centre - half, -1.0), std::min(centre + half, 1.0)};
}

void Ratio::add(double amount, double size) {
  ++batches_;
  amounts_ += amount;
  sizes_ += size;
  amount_squares_ += amount * amount;
  size_squares_ += size * size;
  products_ += amount * size;
}

Estimate Ratio::estimate() const {
  const double ratio = amounts_ / sizes_;
  if (batches_ < 2) return {ratio, ratio, ratio};
  const double residuals =
      std::max(0.0, amount_squares_ - 2 * ratio * products_ + ratio * ratio * size_squares_);
  const double half = quantile(boost::math::students_t(batches_ - 1), 0.975) *
                      std::sqrt(residuals * batches_ / (batches_ - 1)) / sizes_;
  return {ratio, std::max(0.0, ratio - half), ratio + half};
}

}  // namespace abft
