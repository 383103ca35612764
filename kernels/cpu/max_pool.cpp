#include "kernels/cpu/max_pool.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/max_pool.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace abft::simd::HWY_NAMESPACE {

// The compiler vectorises the innermost loop for this instruction set.
void pool_pixels(const float* x, Axis down, Axis across, int channels, float* HWY_RESTRICT y) {
  for (int output = 0; output < down.outputs * across.outputs; ++output, y += channels) {
    std::fill_n(y, channels, -INFINITY);
    for (int i = 0; i < down.kernel; ++i) {
      for (int j = 0; j < across.kernel; ++j) {
        const int v = down.input_at(output / across.outputs, i);
        const int h = across.input_at(output % across.outputs, j);
        if (!down.contains(v) || !across.contains(h)) continue;
        const float* pixel = x + (Index{v} * across.size + h) * channels;
        for (int channel = 0; channel < channels; ++channel) {
          const float larger = pixel[channel] > y[channel] ? pixel[channel] : y[channel];
          y[channel] = std::isnan(pixel[channel]) ? pixel[channel] : larger;
        }
      }
    }
  }
}

}  // namespace abft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft::simd {

HWY_EXPORT(pool_pixels);

void max_pool(const float* x, const Axis& down, const Axis& across, int channels, float* y) {
  ABFT_DISPATCH(pool_pixels)(x, down, across, channels, y);
}

}  // namespace abft::simd
#endif
