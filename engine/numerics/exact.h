#pragma once

#include <mpfr.h>

#include "engine/numerics/operators.h"

// MPFR as the judge. What it lacks is built here from what it has, with the same signature.
namespace abft::numerics {

using Exact = int (*)(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);

Truth truth_of(Exact function, double x, const Grid& grid);

int exact_identity(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_logb(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_lgamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_rcbrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_erfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_erfcinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_erfcx(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_normcdf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_normcdfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_gelu(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
int exact_softmax(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);  // Of x in the row (x, 1).
int exact_layer_norm(mpfr_ptr result, mpfr_srcptr x,
                     mpfr_rnd_t rounding);  // Of x in (x, 1, −1), with ε = 1e-5.
int bessel_i(mpfr_ptr result, mpfr_srcptr x, int order);

template <int Order>
int exact_bessel_i(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t /*rounding*/) {
  return bessel_i(result, x, Order);
}

}  // namespace abft::numerics
