#pragma once

// The numerics lab's operators. The host and the device each expand this one list.
//
// MATH(name, domain, float bound, double bound, truth, LibTorch's name)    in CUDA's library and in C's
// CUDA_MATH(the same)                                                      only in CUDA's
// FAST(name, the function that it stands for, domain, bound)               fast intrinsics
// CAST(name, rounding, integer type)
// NARROW(name, format, CUDA's expression)
// FORMULA(name, expression in x of the type T)                             what networks use
//
// Bounds are those of the CUDA C++ Programming Guide's tables, in ulps from the correctly rounded result.
// clang-format off
#define ABFT_CASTS_TO(CAST, name, type) \
  CAST(name##_rn, rint, type) CAST(name##_rz, trunc, type) CAST(name##_ru, ceil, type) CAST(name##_rd, floor, type)

#define ABFT_OPERATORS(MATH, CUDA_MATH, FAST, CAST, NARROW, FORMULA)                                  \
  MATH(sin,       kAll,      2, 2, mpfr_sin, "sin")                                                   \
  MATH(cos,       kAll,      2, 2, mpfr_cos, "cos")                                                   \
  MATH(tan,       kAll,      4, 2, mpfr_tan, "tan")                                                   \
  MATH(asin,      kUnit,     2, 2, mpfr_asin, "asin")                                                 \
  MATH(acos,      kUnit,     2, 2, mpfr_acos, "acos")                                                 \
  MATH(atan,      kAll,      2, 2, mpfr_atan, "atan")                                                 \
  MATH(sinh,      kAll,      3, 2, mpfr_sinh, "sinh")                                                 \
  MATH(cosh,      kAll,      2, 1, mpfr_cosh, "cosh")                                                 \
  MATH(tanh,      kAll,      2, 1, mpfr_tanh, "tanh")                                                 \
  MATH(asinh,     kAll,      3, 3, mpfr_asinh, "asinh")                                               \
  MATH(acosh,     kOverOne,  4, 3, mpfr_acosh, "acosh")                                               \
  MATH(atanh,     kUnit,     3, 2, mpfr_atanh, "atanh")                                               \
  MATH(exp,       kAll,      2, 1, mpfr_exp, "exp")                                                   \
  MATH(exp2,      kAll,      2, 1, mpfr_exp2, "exp2")                                                 \
  MATH(exp10,     kAll,      2, 1, mpfr_exp10, "")                                                    \
  MATH(expm1,     kAll,      1, 1, mpfr_expm1, "expm1")                                               \
  MATH(log,       kPositive, 1, 1, mpfr_log, "log")                                                   \
  MATH(log2,      kPositive, 1, 1, mpfr_log2, "log2")                                                 \
  MATH(log10,     kPositive, 2, 1, mpfr_log10, "log10")                                               \
  MATH(log1p,     kOverMinusOne, 1, 1, mpfr_log1p, "log1p")                                           \
  MATH(logb,      kAll,      0, 0, exact_logb, "")                                                    \
  MATH(sqrt,      kPositive, 0, 0, mpfr_sqrt, "sqrt")                                                 \
  MATH(cbrt,      kAll,      1, 1, mpfr_cbrt, "")                                                     \
  MATH(erf,       kAll,      2, 2, mpfr_erf, "erf")                                                   \
  MATH(erfc,      kAll,      4, 5, mpfr_erfc, "erfc")                                                 \
  MATH(tgamma,    kGamma,    5, 10, mpfr_gamma, "")                                                   \
  MATH(lgamma,    kGamma,    log_gamma(6, -10.001, -2.264), log_gamma(4, -23.0001, -2.2637), exact_lgamma, "lgamma") \
  MATH(j0,        kAll,      bessel(9, 2.2e-6), bessel(7, 5e-12), mpfr_j0, "special_bessel_j0")       \
  MATH(j1,        kAll,      bessel(9, 2.2e-6), bessel(7, 5e-12), mpfr_j1, "special_bessel_j1")       \
  MATH(y0,        kPositive, bessel(9, 2.2e-6), bessel(7, 5e-12), mpfr_y0, "special_bessel_y0")       \
  MATH(y1,        kPositive, bessel(9, 2.2e-6), bessel(7, 5e-12), mpfr_y1, "special_bessel_y1")       \
  MATH(trunc,     kAll,      0, 0, mpfr_rint_trunc, "trunc")                                          \
  MATH(round,     kAll,      0, 0, mpfr_rint_round, "")                                               \
  MATH(rint,      kAll,      0, 0, mpfr_rint_roundeven, "round")                                      \
  MATH(nearbyint, kAll,      0, 0, mpfr_rint_roundeven, "")                                           \
  MATH(ceil,      kAll,      0, 0, mpfr_rint_ceil, "ceil")                                            \
  MATH(floor,     kAll,      0, 0, mpfr_rint_floor, "floor")                                          \
  CUDA_MATH(rsqrt,         kPositive, 2, 1, mpfr_rec_sqrt, "rsqrt")                                   \
  CUDA_MATH(rcbrt,         kAll,      1, 1, exact_rcbrt, "")                                          \
  CUDA_MATH(sinpi,         kAll,      1, 2, mpfr_sinpi, "")                                           \
  CUDA_MATH(cospi,         kAll,      1, 2, mpfr_cospi, "")                                           \
  CUDA_MATH(erfinv,        kUnit,     2, 5, exact_erfinv, "erfinv")                                   \
  CUDA_MATH(erfcinv,       kToTwo,    4, 6, exact_erfcinv, "")                                        \
  CUDA_MATH(erfcx,         kAll,      4, 4, exact_erfcx, "special_erfcx")                             \
  CUDA_MATH(normcdf,       kAll,      5, 5, exact_normcdf, "special_ndtr")                            \
  CUDA_MATH(normcdfinv,    kToOne,    5, 8, exact_normcdfinv, "special_ndtri")                        \
  CUDA_MATH(cyl_bessel_i0, kAll,      6, 6, exact_bessel_i<0>, "i0")                                  \
  CUDA_MATH(cyl_bessel_i1, kAll,      6, 6, exact_bessel_i<1>, "special_i1")                          \
  FAST(__expf,   exp,   kAll,      growing(1.173))                                                    \
  FAST(__exp10f, exp10, kAll,      growing(2.97))                                                     \
  FAST(__logf,   log,   kPositive, fast_log(3, -21.41))                                               \
  FAST(__log2f,  log2,  kPositive, fast_log(2, -22))                                                  \
  FAST(__log10f, log10, kPositive, fast_log(3, -24))                                                  \
  FAST(__sinf,   sin,   kAll,      fast_wave(-21.41))                                                 \
  FAST(__cosf,   cos,   kAll,      fast_wave(-21.19))                                                 \
  FAST(__tanf,   tan,   kAll,      INFINITY)                                                          \
  ABFT_CASTS_TO(CAST, __float2int, int)                                                               \
  ABFT_CASTS_TO(CAST, __float2ll, long long)                                                          \
  ABFT_CASTS_TO(CAST, __float2ull, unsigned long long)                                                \
  NARROW(to_fp16, fp16, __half2float(__float2half_rn(x)))                                             \
  NARROW(to_bf16, bf16, __bfloat162float(__float2bfloat16_rn(x)))                                     \
  NARROW(to_tf32, tf32, as_tf32(x))                                                                   \
  FORMULA(gelu, x * (T)0.5 * (1 + erf(x * (T)0.70710678118654752440)))                                \
  FORMULA(softmax, exp(x - fmax(x, (T)1)) / (exp(x - fmax(x, (T)1)) + exp(1 - fmax(x, (T)1))))        \
  FORMULA(layer_norm, (x - x / 3) / sqrt((x - x / 3) * (x - x / 3) / 2 + (T)2 / 3 + (T)1e-5))
// clang-format on

#include <cstdint>

namespace abft {

// Only in builds that found nvcc. `number` counts the list's entries from 0. Floats travel as doubles, which
// hold them exactly.
void evaluate_on_cuda(int number, bool in_double, const double* inputs, double* results, std::int64_t count);

}  // namespace abft
