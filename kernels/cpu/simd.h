#pragma once

#include "kernels/common/checksums.h"
#include "kernels/common/number_format.h"

// The CPU's inner loops, compiled for each instruction set and chosen at run time.
namespace abft::simd {

double dot(const float* a, const float* b, int length);
double dot(const float* a, const double* b, int length);
double dot(const double* a, const double* b, int length);
double sum(const float* values, int length);

// NaN if any value is NaN.
double largest_magnitude(const double* values, int length);

// How many values from the first on lie in the range.
Index count_within(const float* values, Index length, float lowest, float highest);

void round(const float* from, float* to, Index count, Encoding encoding);

struct Strided {
  int count;
  Index step;
};

// sums[lane] += Σ over the terms of values[term × terms.step + lane × lanes.step].
void add_terms(const float* values, Strided terms, Strided lanes, double* sums);

// For a kernel 3 wide at stride 1: sums[tap × channels + channel] = Σ of `count` pixels from pixel `tap` on.
// The first and the last of the count + 2 pixels may be padding. There are at least 2 pixels, and a multiple
// of 8 channels.
struct Window {
  const float* second_pixel;
  Index step;
  int count;
  bool first_is_padding;
  bool last_is_padding;
};
void sum_three_windows(const Window& window, int channels, double* sums);

void add(const double* values, double* sums, int length);

// For operands with a multiple of 16 channels, which lie together.
double patch_dot(const Gemm& gemm, int column, const double* w_sums);
double running_sum(const Gemm& gemm, int row, int column, int k);

// What follows a GEMM in most networks: y = relu(y × scale + shift + residual), per channel.
struct Finish {
  const float* scale = nullptr;
  const float* shift = nullptr;
  const float* residual = nullptr;  // Optional; laid out like y.
  bool relu = false;
};

void finish(float* y, Index pixels, int channels, const Finish& steps);

struct Math {
  template <class A, class B>
  static double dot(const A* a, Index a_step, const B* b, Index b_step, int length) {
    const bool dense = a_step == 1 && b_step == 1 && length >= kShortest;
    return dense ? simd::dot(a, b, length) : PlainMath::dot(a, a_step, b, b_step, length);
  }
  static double sum(const float* values, Index step, int length) {
    return step == 1 && length >= kShortest ? simd::sum(values, length)
                                            : PlainMath::sum(values, step, length);
  }

  static double patch_dot(const Gemm& gemm, int column, const double* w_sums) {
    return in_vectors(gemm) ? simd::patch_dot(gemm, column, w_sums)
                            : patch_dot_by_taps<Math>(gemm, column, w_sums);
  }
  static double running_sum(const Gemm& gemm, int row, int column, int k) {
    return in_vectors(gemm) ? simd::running_sum(gemm, row, column, k)
                            : running_sum_by_taps<Math>(gemm, row, column, k);
  }

 private:
  static bool in_vectors(const Gemm& gemm) {
    return gemm.x.channel == 1 && gemm.w.channel == 1 && gemm.shape.channels % 16 == 0;
  }

  static constexpr int kShortest = 8;  // Below one vector, the call costs more than the loop.
};

}  // namespace abft::simd
