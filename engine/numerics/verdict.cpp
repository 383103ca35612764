#include "engine/numerics/verdict.h"

#include "kernels/common/number_format.h"

namespace abft::numerics {
namespace {

// As if a narrower type had been used on the way: the result fits that type, and is right to its precision.
bool is_of_narrower_type(const Operator& op, const Truth& truth, double result) {
  constexpr double kNarrowUlps = 4;
  constexpr double kFewUlps = 64;  // A result this close is round by chance.
  if (ulps_off(truth, result) < kFewUlps) return false;
  const auto single = static_cast<float>(result);
  const auto fits = [&](double held, int digits) {
    return held == result &&
           std::abs(result - truth.rounded) <= std::ldexp(kNarrowUlps * truth.ulp, op.grid.digits - digits);
  };
  return op.in_double ? fits(single, kFloatGrid.digits)
                      : fits(with_fraction_bits(single, 10, false), 11) ||
                            fits(with_fraction_bits(single, 7, false), 8);
}

}  // namespace

double ulps_off(const Truth& truth, double result) {
  if (std::isfinite(result) && std::isfinite(truth.rounded))
    return std::abs((result - truth.rounded) / truth.ulp - truth.rest);
  return result == truth.rounded ? 0 : INFINITY;
}

Verdict judge(const Operator& op, Allowance allowance, const Truth& truth, double result) {
  if (std::isnan(result)) return {Kind::special_value};
  if (op.family == Operator::Family::cast) {
    const long double held =
        larger(op.integers.first, smaller<long double>(truth.rounded, op.integers.second));
    if (result != static_cast<double>(held)) return {Kind::casting};
    return held == truth.rounded ? Verdict() : Verdict{Kind::casting, true};
  }
  // Infinity is the number after the largest.
  const auto finite = [&](double value) {
    return std::isinf(value) ? std::copysign(op.grid.largest(), value) : value;
  };
  const double distance = std::abs(finite(result) - finite(truth.rounded)) +
                          (std::isinf(result) != std::isinf(truth.rounded) ? truth.ulp : 0);
  const bool within = distance / truth.ulp <= allowance.ulps || distance <= allowance.absolute;
  const bool narrows = op.family == Operator::Family::narrowing;
  if (std::isinf(result) && result * truth.rounded <= 0) return {Kind::special_value};
  if (std::isinf(result) || (std::isinf(truth.rounded) && !within))
    return {narrows ? Kind::data_type : Kind::overflow, within};
  if (result == 0 && !truth.is_zero &&
      (!within || std::abs(truth.rounded) < std::ldexp(1.0, op.grid.lowest_exponent)))
    return {narrows ? Kind::data_type : Kind::underflow, within};
  if (within) return {};
  return {!narrows && is_of_narrower_type(op, truth, result) ? Kind::data_type : Kind::rounding};
}

Truth screened_truth(double in_double, const Grid& grid) {
  const int exponent = static_cast<int>(bits_as<Count>(in_double) >> 52 & 0x7FF) - 1023;
  const int step =
      larger(smaller(exponent, grid.highest_exponent), larger(grid.lowest_exponent, -900)) - grid.digits + 1;
  const double steps = in_double * power_of_two(-step);
  const double whole = grid.ties_away ? std::round(steps) : std::nearbyint(steps);
  const double nearest = whole * power_of_two(step);
  const bool overflows = std::abs(nearest) / 2 >= power_of_two(grid.highest_exponent);
  return {overflows ? std::copysign(INFINITY, nearest) : nearest, power_of_two(step),
          overflows ? 0 : steps - whole, in_double == 0};
}

}  // namespace abft::numerics
