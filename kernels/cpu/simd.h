#pragma once

#include <algorithm>
#include <span>

#include "kernels/common/checksums.h"
#include "kernels/common/pointwise.h"

// The CPU's inner loops, compiled for each instruction set and chosen at run time.
namespace abft::simd {

double dot(const float* a, const float* b, int length);
double dot(const double* a, const double* b, int length);
double sum(const float* values, int length);
double sum(const double* values, int length);

// NaN if any value is NaN.
double largest_magnitude(const double* values, int length);

// How many values from the first on lie in the range.
Index count_within(const float* values, Index length, float lowest, float highest);

void round(const float* from, float* to, Index count, Encoding encoding, float factor);

// The bytes of values that are whole numbers of int8's steps, with `offset` steps added.
void to_steps(const float* values, Index count, float steps_in_one, int offset, std::uint8_t* steps);

// Turns int32 sums into floats, in place: (sum − excess[channel]) × step.
void from_steps(float* sums, Index pixels, int channels, const std::int32_t* excess, float step);

struct Strided {
  int count;
  Index step;
};

inline void gather(const float* from, Strided values, float* to) {
  if (values.step == 1 && values.count >= 16) return void(std::copy_n(from, values.count, to));
  for (int index = 0; index < values.count; ++index) to[index] = from[index * values.step];
}

// sums[lane] += Σ over the terms of values[term × terms.step + lane × lanes.step].
void add_terms(const float* values, Strided terms, Strided lanes, double* sums);
// The same with = for +=. There is at least one term.
void sum_terms(const float* values, Strided terms, Strided lanes, double* sums);

// The same for each block of terms, as sums[block][lane].
void sum_blocks(const float* values, Blocks terms, Index step, Strided lanes, double* sums);

// For a kernel 3 wide at stride 1: sums[tap × channels + channel] = Σ of `count` pixels from pixel `tap` on.
// The first and the last of the count + 2 pixels may be padding. There are at least 2 pixels, and a multiple
// of 16 channels.
struct Window {
  const float* second_pixel;
  Index step;
  int count;
  bool first_is_padding;
  bool last_is_padding;
};
void sum_three_windows(const Window& window, int channels, double* sums);

void add(const double* values, double* sums, int length);

// Both are for memory that is not in the cache, where the C library's string instruction is slow on AMD's
// cores. The second writes past the cache, which is twice as fast, and its target starts on a cache line.
void copy(std::span<const float> from, float* to);
void put_away(std::span<const float> from, float* to);

void finish(float* y, Index pixels, int channels, const Finish& steps);

struct Loops : OneThread {
  template <class A, class B>
  static double dot(const A* a, Index a_step, const B* b, Index b_step, int length) {
    const bool dense = a_step == 1 && b_step == 1 && length >= kShortest;
    return dense ? simd::dot(a, b, length) : PlainMath::dot(a, a_step, b, b_step, length);
  }
  template <class T>
  static double sum(const T* values, Index step, int length) {
    return step == 1 && length >= kShortest ? simd::sum(values, length)
                                            : PlainMath::sum(values, step, length);
  }

 private:
  static constexpr int kShortest = 8;  // Below one vector, the call costs more than the loop.
};

}  // namespace abft::simd
