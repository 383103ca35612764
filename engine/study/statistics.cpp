#include "engine/study/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace abft {
namespace {

constexpr double kZ = 1.959963984540054;

// The count, the sum and the sum of squares, of the scores themselves.
std::array<double, 3> moments_of(const Scores& scores, int trials) {
  return {static_cast<double>(scores.count), static_cast<double>(scores.sum) / trials,
          static_cast<double>(scores.squares) / trials / trials};
}

}  // namespace

Estimate proportion(const Scores& scores, int trials) {
  const auto [count, sum, squares] = moments_of(scores, trials);
  const double p = sum / count;
  const double variance = squares / count - p * p;
  // Where every score is 0 or every score is 1, nothing shows that more trials taught more.
  const double gain = p > 0 && p < 1 ? p * (1 - p) / std::max(variance, p * (1 - p) / trials) : 1;
  const double n = count * std::max(gain, 1.0);
  const double centre = p + kZ * kZ / (2 * n);
  const double half = kZ * std::sqrt(p * (1 - p) / n + kZ * kZ / (4 * n * n));
  const double scale = 1 + kZ * kZ / n;
  return {p, std::clamp((centre - half) / scale, 0.0, p), std::clamp((centre + half) / scale, p, 1.0)};
}

Estimate paired_difference(const Scores& differences, int trials) {
  const auto [count, sum, squares] = moments_of(differences, trials);
  const double n = count + 2;
  const double centre = sum / n;
  const double half = kZ * std::sqrt(((squares + 2) / n - centre * centre) / n);
  return {sum / count, std::max(centre - half, -1.0), std::min(centre + half, 1.0)};
}

Ratio& Ratio::operator+=(const Ratio& other) {
  std::ranges::transform(sums, other.sums, sums.begin(), std::plus());
  return *this;
}

Estimate Ratio::estimate() const {
  std::array<double, 6> real{};
  std::ranges::copy(sums, real.begin());
  const auto [batches, amounts, sizes, amount_squares, size_squares, products] = real;
  const double ratio = amounts / sizes;
  if (batches < 2) return {ratio, ratio, ratio};
  const double residuals =
      std::max(0.0, amount_squares - 2 * ratio * products + ratio * ratio * size_squares);
  const double half = quantile(boost::math::students_t(batches - 1), 0.975) *
                      std::sqrt(residuals * batches / (batches - 1)) / sizes;
  return {ratio, std::max(0.0, ratio - half), ratio + half};
}

}  // namespace abft
