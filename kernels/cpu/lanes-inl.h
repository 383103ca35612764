// Included once for each instruction set, so it has no guard.
#include <hwy/highway.h>

#include "kernels/common/host_device.h"

HWY_BEFORE_NAMESPACE();
namespace abft::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> kDoubles;
constexpr hn::ScalableTag<float> kFloats;
using Doubles = hn::Vec<hn::ScalableTag<double>>;
using Floats = hn::Vec<hn::ScalableTag<float>>;

HWY_INLINE Index width() { return static_cast<Index>(hn::Lanes(kDoubles)); }
HWY_INLINE Doubles load(const double* values) { return hn::LoadU(kDoubles, values); }
HWY_INLINE Doubles load(const float* values) {
  return hn::PromoteTo(kDoubles, hn::LoadU(hn::Rebind<float, hn::ScalableTag<double>>(), values));
}
HWY_INLINE double total(Doubles lanes) { return hn::GetLane(hn::SumOfLanes(kDoubles, lanes)); }

}  // namespace abft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
