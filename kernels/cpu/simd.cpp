#include "kernels/cpu/simd.h"

#include <array>
#include <cmath>

#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace abft::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> kDoubles;
constexpr hn::ScalableTag<float> kFloats;
using Doubles = hn::Vec<hn::ScalableTag<double>>;

constexpr std::array<float, 16> kCounting{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

HWY_INLINE Index width() { return static_cast<Index>(hn::Lanes(kDoubles)); }
HWY_INLINE Doubles load(const double* values) { return hn::LoadU(kDoubles, values); }
HWY_INLINE Doubles load(const float* values) {
  return hn::PromoteTo(kDoubles, hn::LoadU(hn::Rebind<float, hn::ScalableTag<double>>(), values));
}
HWY_INLINE double total(Doubles lanes) { return hn::GetLane(hn::SumOfLanes(kDoubles, lanes)); }

template <class A, class B>
HWY_INLINE double dot_any(const A* a, const B* b, int length) {
  const Index step = width();
  Doubles even = hn::Zero(kDoubles);
  Doubles odd = even;
  Doubles third = even;
  Doubles fourth = even;
  Index i = 0;
  for (; i + 4 * step <= length; i += 4 * step) {
    even = hn::MulAdd(load(a + i), load(b + i), even);
    odd = hn::MulAdd(load(a + i + step), load(b + i + step), odd);
    third = hn::MulAdd(load(a + i + 2 * step), load(b + i + 2 * step), third);
    fourth = hn::MulAdd(load(a + i + 3 * step), load(b + i + 3 * step), fourth);
  }
  for (; i + step <= length; i += step) even = hn::MulAdd(load(a + i), load(b + i), even);
  return total(hn::Add(hn::Add(even, odd), hn::Add(third, fourth))) +
         PlainMath::dot(a + i, 1, b + i, 1, static_cast<int>(length - i));
}

double dot_floats(const float* a, const float* b, int length) { return dot_any(a, b, length); }
double dot_mixed(const float* a, const double* b, int length) { return dot_any(a, b, length); }
double dot_doubles(const double* a, const double* b, int length) { return dot_any(a, b, length); }

HWY_FLATTEN double dot_patch(const Gemm& gemm, int column, const double* w_sums) {
  const Index channels = gemm.shape.channels;
  Doubles even = hn::Zero(kDoubles);
  Doubles odd = even;
  for_each_tap(gemm, column, [&](int tap, const float* pixel) HWY_ATTR {
    const double* weights = w_sums + tap * channels;
    for (Index i = 0; i < channels; i += 2 * width()) {
      even = hn::MulAdd(load(pixel + i), load(weights + i), even);
      odd = hn::MulAdd(load(pixel + i + width()), load(weights + i + width()), odd);
    }
  });
  return total(hn::Add(even, odd));
}

// In fp32, as the sum that it stands for. k is random, so narrow layers mask what they need not read, which
// costs less than a mispredicted loop.
HWY_FLATTEN double sum_through(const Gemm& gemm, int row, int column, int k) {
  constexpr int kNarrow = 64;
  const auto step = static_cast<int>(hn::Lanes(kFloats));
  const int last_channel = k / gemm.shape.taps();
  const int last_tap = k % gemm.shape.taps();
  const bool narrow = gemm.shape.channels <= kNarrow;
  const int whole = narrow ? 0 : last_channel / step * step;
  const int end = narrow ? gemm.shape.channels : whole + step;
  auto all = hn::Zero(kFloats);
  for_each_tap(gemm, column, [&](int tap, const float* pixel) HWY_ATTR {
    const float* weights = gemm.weights(row, tap);
    const auto last = hn::Set(kFloats, static_cast<float>(last_channel + (tap <= last_tap ? 1 : 0)));
    auto sum = hn::Zero(kFloats);
    for (int i = 0; i < whole; i += step)
      sum = hn::MulAdd(hn::LoadU(kFloats, weights + i), hn::LoadU(kFloats, pixel + i), sum);
    for (int i = whole; i < end; i += step) {
      const auto next = hn::MulAdd(hn::LoadU(kFloats, weights + i), hn::LoadU(kFloats, pixel + i), sum);
      sum = hn::IfThenElse(hn::Lt(hn::LoadU(kFloats, kCounting.data()),
                                  hn::Sub(last, hn::Set(kFloats, static_cast<float>(i)))),
                           next, sum);
    }
    all = hn::Add(all, sum);
  });
  return hn::GetLane(hn::SumOfLanes(kFloats, all));
}

HWY_INLINE Doubles sum_vectors(const float* values, Strided terms) {
  Doubles even = hn::Zero(kDoubles);
  Doubles odd = even;
  int term = 0;
  for (; term + 2 <= terms.count; term += 2) {
    even = hn::Add(even, load(values + term * terms.step));
    odd = hn::Add(odd, load(values + (term + 1) * terms.step));
  }
  if (term < terms.count) even = hn::Add(even, load(values + term * terms.step));
  return hn::Add(even, odd);
}

void sum_windows(const Window& window, int channels, double* sums) {
  for (Index channel = 0; channel < channels; channel += width()) {
    const float* second = window.second_pixel + channel;
    const auto pixel = [&](Index index) HWY_ATTR { return load(second + (index - 1) * window.step); };
    const Doubles core = sum_vectors(second + window.step, {window.count - 2, window.step});
    const Doubles left = hn::Add(core, pixel(1));
    const Doubles right = hn::Add(core, pixel(window.count));
    hn::StoreU(window.first_is_padding ? left : hn::Add(left, pixel(0)), kDoubles, sums + channel);
    hn::StoreU(hn::Add(left, pixel(window.count)), kDoubles, sums + channels + channel);
    hn::StoreU(window.last_is_padding ? right : hn::Add(right, pixel(window.count + 1)), kDoubles,
               sums + 2 * Index{channels} + channel);
  }
}

void add_doubles(const double* HWY_RESTRICT values, double* HWY_RESTRICT sums, int length) {
  for (int i = 0; i < length; ++i) sums[i] += values[i];
}

double sum_floats(const float* values, int length) {
  const int vectors = static_cast<int>(length / width());
  const Index done = vectors * width();
  return total(sum_vectors(values, {vectors, width()})) +
         PlainMath::sum(values + done, 1, static_cast<int>(length - done));
}

double largest_of(const double* values, int length) {
  Doubles largest = hn::Zero(kDoubles);
  auto any_nan = hn::IsNaN(largest);
  Index i = 0;
  for (; i + width() <= length; i += width()) {
    const Doubles next = load(values + i);
    largest = hn::Max(largest, hn::Abs(next));
    any_nan = hn::Or(any_nan, hn::IsNaN(next));
  }
  if (!hn::AllFalse(kDoubles, any_nan)) return NAN;
  double result = hn::GetLane(hn::MaxOfLanes(kDoubles, largest));
  for (; i < length; ++i) raise_to(result, values[i]);
  return result;
}

Index count_in_range(const float* values, Index length, float lowest, float highest) {
  const auto step = static_cast<Index>(hn::Lanes(kFloats));
  Index done = 0;
  for (; done + step <= length; done += step) {
    const auto next = hn::LoadU(kFloats, values + done);
    if (!hn::AllTrue(kFloats, hn::And(hn::Ge(next, hn::Set(kFloats, lowest)),
                                      hn::Le(next, hn::Set(kFloats, highest)))))
      break;
  }
  while (done < length && values[done] >= lowest && values[done] <= highest) ++done;
  return done;
}

// A loop for each kind, which the compiler vectorises for this instruction set.
void round_all(const float* from, float* to, Index count, Encoding encoding) {
  const auto loop = [=](auto kind) HWY_ATTR {
    for (Index i = 0; i < count; ++i)
      to[i] = rounded({kind(), encoding.bits, encoding.fraction_bits}, from[i]);
  };
  using enum Encoding::Kind;
  if (encoding.kind == floating) return loop([] { return floating; });
  encoding.kind == half ? loop([] { return half; }) : loop([] { return wrapping; });
}

void add_terms_to(const float* values, Strided terms, Strided lanes, double* sums) {
  if (lanes.step != 1 && terms.step == 1) {
    for (int lane = 0; lane < lanes.count; ++lane)
      sums[lane] += sum_floats(values + lane * lanes.step, terms.count);
    return;
  }
  // A few terms at a time, so that each cache line is fetched once however far apart the terms lie.
  constexpr int kTermsPerSweep = 16;
  for (int first = 0; first < terms.count; first += kTermsPerSweep) {
    const float* from = values + first * terms.step;
    const Strided some{smaller(kTermsPerSweep, terms.count - first), terms.step};
    Index lane = 0;
    for (; lanes.step == 1 && lane + width() <= lanes.count; lane += width()) {
      hn::StoreU(hn::Add(load(sums + lane), sum_vectors(from + lane, some)), kDoubles, sums + lane);
    }
    for (; lane < lanes.count; ++lane)
      sums[lane] += PlainMath::sum(from + lane * lanes.step, some.step, some.count);
  }
}

template <class Tag>
HWY_INLINE void finish_lanes(Tag tag, float* y, Index at, Index channel, const Finish& steps) {
  auto value = hn::MulAdd(hn::LoadU(tag, y + at), hn::LoadU(tag, steps.scale + channel),
                          hn::LoadU(tag, steps.shift + channel));
  if (steps.residual) value = hn::Add(value, hn::LoadU(tag, steps.residual + at));
  // Not Max: as in PyTorch, the ReLU of NaN is NaN.
  if (steps.relu) value = hn::IfThenZeroElse(hn::Lt(value, hn::Zero(tag)), value);
  hn::StoreU(value, tag, y + at);
}

void finish_pixels(float* y, Index pixels, int channels, Finish steps) {
  const auto step = static_cast<Index>(hn::Lanes(kFloats));
  for (Index start = 0; start < pixels * channels; start += channels) {
    Index channel = 0;
    for (; channel + step <= channels; channel += step)
      finish_lanes(kFloats, y, start + channel, channel, steps);
    for (; channel < channels; ++channel)
      finish_lanes(hn::CappedTag<float, 1>(), y, start + channel, channel, steps);
  }
}

}  // namespace abft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft::simd {

HWY_EXPORT(dot_floats);
HWY_EXPORT(dot_mixed);
HWY_EXPORT(dot_doubles);
HWY_EXPORT(dot_patch);
HWY_EXPORT(sum_through);
HWY_EXPORT(sum_windows);
HWY_EXPORT(add_doubles);
HWY_EXPORT(sum_floats);
HWY_EXPORT(largest_of);
HWY_EXPORT(count_in_range);
HWY_EXPORT(round_all);
HWY_EXPORT(add_terms_to);
HWY_EXPORT(finish_pixels);

double dot(const float* a, const float* b, int length) { return ABFT_DISPATCH(dot_floats)(a, b, length); }
double dot(const float* a, const double* b, int length) { return ABFT_DISPATCH(dot_mixed)(a, b, length); }
double dot(const double* a, const double* b, int length) { return ABFT_DISPATCH(dot_doubles)(a, b, length); }
double sum(const float* values, int length) { return ABFT_DISPATCH(sum_floats)(values, length); }
double patch_dot(const Gemm& gemm, int column, const double* w_sums) {
  return ABFT_DISPATCH(dot_patch)(gemm, column, w_sums);
}
double running_sum(const Gemm& gemm, int row, int column, int k) {
  return ABFT_DISPATCH(sum_through)(gemm, row, column, k);
}
void sum_three_windows(const Window& window, int channels, double* sums) {
  ABFT_DISPATCH(sum_windows)(window, channels, sums);
}
void add(const double* values, double* sums, int length) { ABFT_DISPATCH(add_doubles)(values, sums, length); }
double largest_magnitude(const double* values, int length) {
  return ABFT_DISPATCH(largest_of)(values, length);
}

Index count_within(const float* values, Index length, float lowest, float highest) {
  return ABFT_DISPATCH(count_in_range)(values, length, lowest, highest);
}

void round(const float* from, float* to, Index count, Encoding encoding) {
  ABFT_DISPATCH(round_all)(from, to, count, encoding);
}

void add_terms(const float* values, Strided terms, Strided lanes, double* sums) {
  ABFT_DISPATCH(add_terms_to)(values, terms, lanes, sums);
}

void finish(float* y, Index pixels, int channels, const Finish& steps) {
  ABFT_DISPATCH(finish_pixels)(y, pixels, channels, steps);
}

}  // namespace abft::simd
#endif
