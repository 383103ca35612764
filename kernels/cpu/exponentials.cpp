#include "kernels/cpu/exponentials.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/exponentials.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// It has to follow those two.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace abft::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> kFloats;
using Floats = hn::Vec<hn::CappedTag<float, 16>>;
constexpr Index kLanes = hn::MaxLanes(kFloats);

// The last vector is filled up with `padding`. `to` may be null, or the same as `from`.
template <class Map>
HWY_INLINE void map_vectors(std::span<const float> from, float* to, float padding, Map map) {
  Index place = 0;
  for (; place + kLanes <= std::ssize(from); place += kLanes) {
    const Floats mapped = map(hn::LoadU(kFloats, &from[place]));
    if (to) hn::StoreU(mapped, kFloats, to + place);
  }
  if (place == std::ssize(from)) return;
  std::array<float, kLanes> last;
  std::fill(std::ranges::copy(from.subspan(place), last.begin()).out, last.end(), padding);
  hn::StoreU(map(hn::LoadU(kFloats, last.data())), kFloats, last.data());
  if (to) std::copy_n(last.begin(), std::ssize(from) - place, to + place);
}

// x · (1 + tanh u) / 2 is x / (1 + e^−2u).
HWY_FLATTEN void gelu_of(std::span<const float> from, float* to) {
  constexpr float kLinear = -2 * std::numbers::inv_sqrtpi_v<float> * std::numbers::sqrt2_v<float>;
  constexpr float kCubic = 0.044715F * kLinear;
  const Floats limit = hn::Set(kFloats, 40);
  const Floats one = hn::Set(kFloats, 1);
  map_vectors(from, to, 0, [&](Floats x) HWY_ATTR {
    const Floats power =
        hn::Mul(x, hn::MulAdd(hn::Mul(x, x), hn::Set(kFloats, kCubic), hn::Set(kFloats, kLinear)));
    const Floats share =
        hn::Div(one, hn::Add(one, hn::Exp(kFloats, hn::Clamp(power, hn::Neg(limit), limit))));
    return hn::Mul(x, hn::IfThenZeroElse(hn::Gt(power, limit), share));
  });
}

struct Exponentials {
  float largest;
  float sum;  // Of e^(scale × value − largest). It is NaN where a value is NaN or the largest is infinite.
};

// Also writes the terms of the sum, unless `terms` is null.
HWY_INLINE Exponentials sum_exponentials(std::span<const float> values, float scale, float* terms) {
  const Floats factor = hn::Set(kFloats, scale);
  Floats peaks = hn::Set(kFloats, -INFINITY);
  map_vectors(values, nullptr, -INFINITY, [&](Floats x) HWY_ATTR { return peaks = hn::Max(peaks, x); });
  const Floats peak = hn::MaxOfLanes(kFloats, peaks);
  // Terms under this would be subnormal, which slows the next GEMM down.
  const Floats lowest = hn::Set(kFloats, -80);
  Floats sums = hn::Zero(kFloats);
  map_vectors(values, terms, -INFINITY, [&](Floats x) HWY_ATTR {
    const Floats power = hn::Mul(hn::Sub(x, peak), factor);
    const Floats term = hn::IfThenElse(hn::Gt(power, lowest), hn::Exp(kFloats, hn::Max(power, lowest)),
                                       hn::IfThenZeroElse(hn::Eq(power, power), power));
    sums = hn::Add(sums, term);
    return term;
  });
  return {scale * hn::GetLane(peak), hn::GetLane(hn::SumOfLanes(kFloats, sums))};
}

HWY_FLATTEN void softmax_of(std::span<float> scores, Span visible, float scale) {
  const std::span<float> seen = scores.subspan(visible.begin, visible.size());
  const float factor = 1 / sum_exponentials(seen, scale, seen.data()).sum;
  for (float& score : seen) score *= factor;
  std::ranges::fill(scores.first(visible.begin), 0 * factor);
  std::ranges::fill(scores.subspan(visible.end), 0 * factor);
}

HWY_FLATTEN void log_softmax_of(std::span<const float> from, float* to) {
  const Exponentials all = sum_exponentials(from, 1, nullptr);
  const float log_of_sum = std::log(all.sum);
  std::ranges::transform(from, to, [&](float value) { return value - all.largest - log_of_sum; });
}

}  // namespace abft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft::simd {

HWY_EXPORT(gelu_of);
HWY_EXPORT(softmax_of);
HWY_EXPORT(log_softmax_of);

void gelu(std::span<const float> from, float* to) { ABFT_DISPATCH(gelu_of)(from, to); }
void softmax(std::span<float> scores, Span visible, float scale) {
  ABFT_DISPATCH(softmax_of)(scores, visible, scale);
}
void log_softmax(std::span<const float> from, float* to) { ABFT_DISPATCH(log_softmax_of)(from, to); }

}  // namespace abft::simd
#endif
