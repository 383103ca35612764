#include "kernels/cpu/simd.h"

#include <hwy/cache_control.h>

#include <array>
#include <cmath>

#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace abft::simd::HWY_NAMESPACE {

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
double dot_doubles(const double* a, const double* b, int length) { return dot_any(a, b, length); }

// Two vectors side by side: a cache line of floats, where vectors are widest.
struct Pair {
  Doubles low;
  Doubles high;
};

HWY_INLINE Pair load_pair(const float* values) { return {load(values), load(values + width())}; }
HWY_INLINE Pair plus(Pair a, Pair b) { return {hn::Add(a.low, b.low), hn::Add(a.high, b.high)}; }
HWY_INLINE void store(Pair pair, double* to) {
  hn::StoreU(pair.low, kDoubles, to);
  hn::StoreU(pair.high, kDoubles, to + width());
}

HWY_INLINE Pair sum_pairs(const float* values, Strided terms) {
  Pair even{hn::Zero(kDoubles), hn::Zero(kDoubles)};
  Pair odd = even;
  int term = 0;
  for (; term + 2 <= terms.count; term += 2) {
    even = plus(even, load_pair(values + term * terms.step));
    odd = plus(odd, load_pair(values + (term + 1) * terms.step));
  }
  if (term < terms.count) even = plus(even, load_pair(values + term * terms.step));
  return plus(even, odd);
}

template <class T>
HWY_INLINE Doubles sum_vectors(const T* values, Strided terms) {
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
  for (Index channel = 0; channel < channels; channel += 2 * width()) {
    const float* second = window.second_pixel + channel;
    const auto pixel = [&](Index index) HWY_ATTR { return load_pair(second + (index - 1) * window.step); };
    const Pair core = sum_pairs(second + window.step, {window.count - 2, window.step});
    const Pair left = plus(core, pixel(1));
    const Pair right = plus(core, pixel(window.count));
    store(window.first_is_padding ? left : plus(left, pixel(0)), sums + channel);
    store(plus(left, pixel(window.count)), sums + channels + channel);
    store(window.last_is_padding ? right : plus(right, pixel(window.count + 1)),
          sums + 2 * Index{channels} + channel);
  }
}

void add_doubles(const double* HWY_RESTRICT values, double* HWY_RESTRICT sums, int length) {
  for (int i = 0; i < length; ++i) sums[i] += values[i];
}

template <class T>
HWY_INLINE double sum_any(const T* values, int length) {
  const int vectors = static_cast<int>(length / width());
  const Index done = vectors * width();
  return total(sum_vectors(values, {vectors, width()})) +
         PlainMath::sum(values + done, 1, static_cast<int>(length - done));
}

double sum_floats(const float* values, int length) { return sum_any(values, length); }
double sum_doubles(const double* values, int length) { return sum_any(values, length); }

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
void round_all(const float* from, float* to, Index count, Encoding encoding, float factor) {
  const auto loop = [=](auto kind) HWY_ATTR {
    for (Index i = 0; i < count; ++i)
      to[i] = rounded({kind(), encoding.bits, encoding.fraction_bits, encoding.zero_point}, from[i] * factor);
  };
  using enum Encoding::Kind;
  if (encoding.kind == floating) return loop([] { return floating; });
  if (encoding.kind == quarter) return loop([] { return quarter; });
  encoding.kind == half ? loop([] { return half; }) : loop([] { return wrapping; });
}

void count_steps(const float* values, Index count, float steps_in_one, int offset,
                 std::uint8_t* HWY_RESTRICT steps) {
  for (Index i = 0; i < count; ++i)
    steps[i] = static_cast<std::uint8_t>(static_cast<int>(values[i] * steps_in_one) + offset);
}

void scale_steps(float* HWY_RESTRICT sums, Index pixels, int channels,
                 const std::int32_t* HWY_RESTRICT excess, float step) {
  for (Index pixel = 0; pixel < pixels; ++pixel, sums += channels) {
    for (int channel = 0; channel < channels; ++channel)
      sums[channel] = static_cast<float>(bits_as<std::int32_t>(sums[channel]) - excess[channel]) * step;
  }
}

// From `lane` on, for as long as so many vectors fit. Returns the first lane that is left.
template <int Vectors, class Tag>
HWY_INLINE Index sum_columns(Tag tag, const float* values, Strided terms, Index lane, Index lanes, bool add,
                             double* sums) {
  constexpr Index kWidth = hn::MaxLanes(Tag());
  const auto promoted = [&](Index at) HWY_ATTR {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, Tag>(), values + at));
  };
  for (; lane + Vectors * kWidth <= lanes; lane += Vectors * kWidth) {
    std::array<hn::Vec<Tag>, Vectors> totals;
    for (int vector = 0; vector < Vectors; ++vector) totals[vector] = promoted(lane + vector * kWidth);
#pragma GCC unroll 1
    for (int term = 1; term < terms.count; ++term) {
      for (int vector = 0; vector < Vectors; ++vector)
        totals[vector] = hn::Add(totals[vector], promoted(term * terms.step + lane + vector * kWidth));
    }
    for (int vector = 0; vector < Vectors; ++vector) {
      double* to = sums + lane + vector * kWidth;
      hn::StoreU(add ? hn::Add(hn::LoadU(tag, to), totals[vector]) : totals[vector], tag, to);
    }
  }
  return lane;
}

void sum_terms_of(const float* values, Strided terms, Strided lanes, bool add, double* sums) {
  if (terms.count == 1 && lanes.step != 1) {
    for (int lane = 0; lane < lanes.count; ++lane)
      sums[lane] = (add ? sums[lane] : 0) + values[lane * lanes.step];
    return;
  }
  if (lanes.step != 1 && terms.step == 1) {
    for (int lane = 0; lane < lanes.count; ++lane)
      sums[lane] = (add ? sums[lane] : 0) + sum_any(values + lane * lanes.step, terms.count);
    return;
  }
  // A few terms at a time, so that each cache line is fetched once however far apart the terms lie. Long
  // terms are fetched fastest nearly in order.
  const int per_sweep = lanes.step != 1 ? 16 : lanes.count > 8 * width() ? 4 : terms.count;
  for (int first = 0; first < terms.count; first += per_sweep, add = true) {
    const float* from = values + first * terms.step;
    const Strided some{smaller(per_sweep, terms.count - first), terms.step};
    Index lane = 0;
    if (lanes.step == 1) {
      lane = sum_columns<8>(kDoubles, from, some, lane, lanes.count, add, sums);
      lane = sum_columns<4>(kDoubles, from, some, lane, lanes.count, add, sums);
      lane = sum_columns<2>(kDoubles, from, some, lane, lanes.count, add, sums);
      lane = sum_columns<1>(kDoubles, from, some, lane, lanes.count, add, sums);
      lane = sum_columns<1>(hn::CappedTag<double, 4>(), from, some, lane, lanes.count, add, sums);
      lane = sum_columns<1>(hn::CappedTag<double, 2>(), from, some, lane, lanes.count, add, sums);
    }
    for (; lane < lanes.count; ++lane)
      sums[lane] = (add ? sums[lane] : 0) + PlainMath::sum(from + lane * lanes.step, some.step, some.count);
  }
}

HWY_FLATTEN void sum_blocks_of(const float* values, Blocks terms, Index step, Strided lanes, double* sums) {
  for (int block = 0; block < terms.count; ++block, sums += lanes.count)
    sum_terms_of(values + terms[block].begin * step, {terms[block].size(), step}, lanes, false, sums);
}

void copy_floats(const float* from, Index count, float* to, bool past_cache) {
  const auto step = static_cast<Index>(hn::Lanes(kFloats));
  Index done = 0;
  for (; done + step <= count; done += step) {
    const auto next = hn::LoadU(kFloats, from + done);
    past_cache ? hn::Stream(next, kFloats, to + done) : hn::StoreU(next, kFloats, to + done);
  }
  std::copy(from + done, from + count, to + done);
  if (past_cache) hwy::FlushStream();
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
  // One loop for all pixels, as a narrow layer's would end every other vector.
  if (channels % step == 0) {
    for (Index at = 0, channel = 0; at < pixels * channels; at += step) {
      finish_lanes(kFloats, y, at, channel, steps);
      channel = channel + step == channels ? 0 : channel + step;
    }
    return;
  }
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
HWY_EXPORT(dot_doubles);
HWY_EXPORT(sum_windows);
HWY_EXPORT(add_doubles);
HWY_EXPORT(sum_floats);
HWY_EXPORT(sum_doubles);
HWY_EXPORT(largest_of);
HWY_EXPORT(count_in_range);
HWY_EXPORT(round_all);
HWY_EXPORT(count_steps);
HWY_EXPORT(scale_steps);
HWY_EXPORT(sum_terms_of);
HWY_EXPORT(sum_blocks_of);
HWY_EXPORT(copy_floats);
HWY_EXPORT(finish_pixels);

double dot(const float* a, const float* b, int length) { return ABFT_DISPATCH(dot_floats)(a, b, length); }
double dot(const double* a, const double* b, int length) { return ABFT_DISPATCH(dot_doubles)(a, b, length); }
double sum(const float* values, int length) { return ABFT_DISPATCH(sum_floats)(values, length); }
double sum(const double* values, int length) { return ABFT_DISPATCH(sum_doubles)(values, length); }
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

void round(const float* from, float* to, Index count, Encoding encoding, float factor) {
  ABFT_DISPATCH(round_all)(from, to, count, encoding, factor);
}

void to_steps(const float* values, Index count, float steps_in_one, int offset, std::uint8_t* steps) {
  ABFT_DISPATCH(count_steps)(values, count, steps_in_one, offset, steps);
}

void from_steps(float* sums, Index pixels, int channels, const std::int32_t* excess, float step) {
  ABFT_DISPATCH(scale_steps)(sums, pixels, channels, excess, step);
}

void add_terms(const float* values, Strided terms, Strided lanes, double* sums) {
  ABFT_DISPATCH(sum_terms_of)(values, terms, lanes, true, sums);
}

void sum_terms(const float* values, Strided terms, Strided lanes, double* sums) {
  ABFT_DISPATCH(sum_terms_of)(values, terms, lanes, false, sums);
}

void sum_blocks(const float* values, Blocks terms, Index step, Strided lanes, double* sums) {
  ABFT_DISPATCH(sum_blocks_of)(values, terms, step, lanes, sums);
}

void copy(std::span<const float> from, float* to) {
  ABFT_DISPATCH(copy_floats)(from.data(), std::ssize(from), to, false);
}
void put_away(std::span<const float> from, float* to) {
  ABFT_DISPATCH(copy_floats)(from.data(), std::ssize(from), to, true);
}

void finish(float* y, Index pixels, int channels, const Finish& steps) {
  ABFT_DISPATCH(finish_pixels)(y, pixels, channels, steps);
}

}  // namespace abft::simd
#endif
