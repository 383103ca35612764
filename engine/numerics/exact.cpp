#include "engine/numerics/exact.h"

#include <boost/multiprecision/mpfr.hpp>

namespace abft::numerics {
namespace {

// 168 bits: three times a double's, so that rounding twice does no harm.
using Real = boost::multiprecision::number<boost::multiprecision::mpfr_float_backend<50>,
                                           boost::multiprecision::et_off>;

int store(mpfr_ptr result, const Real& value) { return mpfr_set(result, value.backend().data(), MPFR_RNDN); }
Real root_of_pi() { return sqrt(acos(Real(-1))); }

// Newton's method on a concave function, from the side on which it cannot overshoot.
template <class Step>
Real solved(Real guess, Step step) {
  for (Real change = 1; abs(change) > ldexp(abs(guess), -75); guess -= change) change = step(guess);
  return guess;
}

Real inverse_erfc(const Real& tail);

Real inverse_erf(const Real& value) {
  if (abs(value) > 0.5) return value < 0 ? -inverse_erfc(1 + value) : inverse_erfc(1 - value);
  const Real slope = 2 / root_of_pi();
  return value == 0
             ? value
             : solved(value / slope, [&](const Real& y) { return (erf(y) - value) * exp(y * y) / slope; });
}

// On the logarithm, which is nearly a parabola far out.
Real inverse_erfc(const Real& tail) {
  if (tail >= 0.5) return tail <= 1.5 ? inverse_erf(1 - tail) : -inverse_erfc(2 - tail);
  const Real slope = 2 / root_of_pi();
  return solved(sqrt(-log(tail)), [&](const Real& y) {
    const Real found = erfc(y);
    return -log(found / tail) * found * exp(y * y) / slope;
  });
}

Real normal_below(const Real& x) { return erfc(-x / sqrt(Real(2))) / 2; }

}  // namespace

Truth truth_of(Exact function, double x, const Grid& grid) {
  Real exact;
  mpfr_clear_underflow();
  function(exact.backend().data(), Real(x).backend().data(), MPFR_RNDN);
  if (exact == 0) return {0, grid.step_at(grid.lowest_exponent), 0, mpfr_underflow_p() == 0};
  if (abs(exact) >= ldexp(Real(2), grid.highest_exponent))
    return {exact < 0 ? -INFINITY : INFINITY, grid.step_at(grid.highest_exponent)};
  const double ulp = grid.step_at(
      static_cast<int>(std::max<long>(mpfr_get_exp(exact.backend().data()) - 1, grid.lowest_exponent)));
  const Real steps = exact / ulp;
  Real whole;
  (grid.ties_away ? mpfr_rint_round : mpfr_rint_roundeven)(whole.backend().data(), steps.backend().data(),
                                                           MPFR_RNDN);
  const double rounded = static_cast<double>(whole) * ulp;
  return {std::abs(rounded) > grid.largest() ? std::copysign(INFINITY, rounded) : rounded, ulp,
          static_cast<double>(steps - whole)};
}

int exact_identity(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) { return store(result, x); }
int exact_logb(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) {
  return store(result, mpfr_get_exp(x) - 1);
}
int exact_rcbrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_cbrt(result, (1 / Real(x)).backend().data(), rounding);
}
int exact_erfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) {
  return store(result, inverse_erf(x));
}
int exact_erfcinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) {
  return store(result, inverse_erfc(x));
}
int exact_normcdf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) {
  return store(result, normal_below(x));
}
int exact_gelu(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) {
  return store(result, Real(x) * normal_below(x));
}

int exact_lgamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  int sign = 0;
  return mpfr_lgamma(result, &sign, x, rounding);
}

int exact_normcdfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) {
  return store(result, -sqrt(Real(2)) * inverse_erfc(2 * Real(x)));
}

int exact_erfcx(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) {
  const Real y(x);
  if (y < 1e4) return store(result, exp(y * y) * erfc(y));
  // The factors leave MPFR's exponents. The series' next term is under 2^-130.
  const Real small = 1 / (2 * y * y);
  return store(result,
               (1 - small * (1 - 3 * small * (1 - 5 * small * (1 - 7 * small)))) / (y * root_of_pi()));
}

int exact_softmax(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) {
  const Real y = Real(x) - 1;
  return store(result, y < 0 ? exp(y) / (1 + exp(y)) : 1 / (1 + exp(-y)));
}

int exact_layer_norm(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) {
  const Real centred = 2 * Real(x) / 3;
  return store(result, centred / sqrt(centred * centred / 2 + Real(2) / 3 + Real("1e-5")));
}

int bessel_i(mpfr_ptr result, mpfr_srcptr x, int order) {
  constexpr int kPastEveryDouble = 800;
  const Real half = (abs(Real(x)) > kPastEveryDouble ? Real(kPastEveryDouble * mpfr_sgn(x)) : Real(x)) / 2;
  Real term = order == 0 ? Real(1) : half;
  Real sum = 0;
  for (int k = 1; sum + term != sum; ++k) {
    sum += term;
    term *= half * half / (k * (k + order));
  }
  return store(result, sum);
}

}  // namespace abft::numerics
