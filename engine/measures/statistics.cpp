#include "engine/measures/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

namespace abft {
namespace {

// The count, the sum and the sum of squares, of the scores themselves.
std::array<double, 3> moments_of(const Scores& scores, double trials) {
  return {static_cast<double>(scores.count), static_cast<double>(scores.sum) / trials,
          static_cast<double>(scores.squares) / trials / trials};
}

// Of the gamma distribution with this mean and variance.
double gamma_quantile(double mean, double variance, double share) {
  constexpr double kAsGoodAsNormal = 1e6;
  if (mean <= 0 || variance <= 0) return mean;
  const double shape = mean * mean / variance;
  if (shape > kAsGoodAsNormal) return mean + std::copysign(kZ * std::sqrt(variance), share - 0.5);
  return boost::math::gamma_p_inv(shape, share) * variance / mean;
}

// For a share p of n samples.
double lower_bound(double p, double n) {
  const double half = kZ * std::sqrt(p * (1 - p) / n + kZ * kZ / (4 * n * n));
  const double wilson = std::clamp((p + kZ * kZ / (2 * n) - half) / (1 + kZ * kZ / n), 0.0, p);
  const double hits = p * n;
  return hits < 3.5 ? std::min(wilson, gamma_quantile(hits, hits, 0.05) / n) : wilson;
}

// A variance from few samples is itself uncertain, which Student's quantile allows for.
double widening_for(double samples) {
  return std::pow(quantile(boost::math::students_t(samples - 1), 0.975) / kZ, 2) * samples / (samples - 1);
}

// Of the sum of the scores.
double widened_variance(const std::array<double, 3>& moments) {
  const auto [count, sum, squares] = moments;
  return widening_for(count) * std::max(0.0, squares - sum * sum / count);
}

}  // namespace

Estimate proportion(const Scores& scores, int trials) {
  const auto [count, sum, squares] = moments_of(scores, trials);
  const double p = sum / count;
  const double variance = squares / count - p * p;
  // Where every score is 0 or every score is 1, nothing shows that more trials taught more.
  const double gain = p > 0 && p < 1 ? p * (1 - p) / std::max(variance, p * (1 - p) / trials) : 1;
  const double n = count * std::max(gain, 1.0);
  return {p, lower_bound(p, n), std::max(p, 1 - lower_bound(1 - p, n))};
}

Estimate failure_rate(const Scores& scores, int trials) {
  return scores.sum == 0 ? proportion({.count = scores.count * trials}, 1) : proportion(scores, trials);
}

Estimate paired_difference(const Scores& differences, int trials) {
  const auto [count, sum, squares] = moments_of(differences, trials);
  const double n = count + 2;
  const double centre = sum / n;
  const double half = kZ * std::sqrt(((squares + 2) / n - centre * centre) / n);
  return {sum / count, std::max(centre - half, -1.0), std::min(centre + half, 1.0)};
}

Estimate graded_mean(const Scores& scores, double steps) {
  const auto moments = moments_of(scores, steps);
  const double value = moments[1] / moments[0];
  if (scores.count < 2) return Estimate::without_interval(value);
  const double half = kZ * std::sqrt(widened_variance(moments)) / moments[0];
  return {value, value - half, value + half};
}

Estimate graded_difference(const Scores& differences, double steps) {
  // Samples that all lost nothing still leave room for one that loses so much. Faults gain no more than this.
  constexpr double kSmallAmount = 0.02;
  const Estimate student = graded_mean(differences, steps);
  if (!student.has_interval()) return student;
  const auto moments = moments_of(differences, steps);
  const auto [count, sum, squares] = moments;
  // The largest amount so far is about three times the typical one, and at most the root of all squares.
  const double amount =
      std::max(kSmallAmount, squares > 0 ? squares / std::max(sum / 3, std::sqrt(squares)) : 0);
  const double variance = widened_variance(moments) + amount * amount;
  const double added = std::max(sum, 0.0) + amount;
  const double high = std::max(gamma_quantile(added, variance, 0.975), added + kZ * std::sqrt(variance));
  return {student.value, std::max(student.low, std::min(student.value, 0.0) - kSmallAmount),
          (std::min(sum, 0.0) + high) / count};
}

Estimate graded_proportion(const Scores& scores, double steps) {
  const auto moments = moments_of(scores, steps);
  const double p = moments[1] / moments[0];
  if (scores.count < 2) return Estimate::without_interval(p);
  const double variance = widened_variance(moments) / moments[0] / moments[0];
  const double n = variance > 0 ? std::max(p * (1 - p) / variance, moments[0]) : moments[0];
  return {p, lower_bound(p, n), std::max(p, 1 - lower_bound(1 - p, n))};
}

Ratio& Ratio::operator+=(const Ratio& other) {
  std::ranges::transform(sums, other.sums, sums.begin(), std::plus());
  return *this;
}

Estimate Ratio::estimate(const Events& events) const {
  std::array<double, 6> real{};
  std::ranges::copy(sums, real.begin());
  const auto [batches, amounts, sizes, amount_squares, size_squares, products] = real;
  const double ratio = amounts / sizes;
  if (batches < 2) return Estimate::without_interval(ratio);
  if (events.largest == 0) return {ratio, ratio, ratio};
  const double residuals =
      std::max(0.0, amount_squares - 2 * ratio * products + ratio * ratio * size_squares);
  const double variance = std::max(widening_for(batches) * residuals, events.least_variance);
  const double varying = std::max(0.0, amounts - events.fixed);
  // Where every draw met an event, a few draws without one may still have been missed.
  const double low =
      std::min(gamma_quantile(varying, variance, 0.025), varying * std::pow(0.025, 1 / events.draws));
  const double high =
      gamma_quantile(varying + events.largest, variance + events.largest * events.largest, 0.975);
  return {ratio, std::min(ratio, (events.fixed + low) / sizes),
          std::max(ratio, (events.fixed + high) / sizes)};
}

}  // namespace abft
