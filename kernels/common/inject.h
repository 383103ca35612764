#pragma once

#include "kernels/common/checksums.h"
#include "kernels/common/fault_stream.h"

namespace abft {

// k runs in the weight's own order: channel by channel, taps innermost.
ABFT_HD inline float product_at(const Gemm& gemm, int row, int column, int k) {
  const int channel = k / gemm.shape.taps();
  const int tap = k % gemm.shape.taps();
  const float* pixel = gemm.pixel(tap, column);
  return gemm.weights(row, tap)[channel * gemm.w.channel] * (pixel ? pixel[channel * gemm.x.channel] : 0.0F);
}

// The clean running sum of the products 0 to k.
template <class Math>
ABFT_HD double running_sum_at(const Gemm& gemm, int row, int column, int k) {
  const int last_channel = k / gemm.shape.taps();
  const int last_tap = k % gemm.shape.taps();
  double total = 0;
  for_each_tap(gemm, column, [&](int tap, const float* pixel) {
    const int channels = last_channel + (tap <= last_tap ? 1 : 0);
    total += Math::dot(gemm.weights(row, tap), gemm.w.channel, pixel, gemm.x.channel, channels);
  });
  return total;
}

// Applies all flips of the element that the first of the sorted places hits, and returns the first
// place of a later element. `origin` is the number that stands for this GEMM's place 0.
template <class Math>
ABFT_HD const Count* patch_element(const Gemm& gemm, NumberFormat format, const Count* place,
                                   const Count* end, Count origin = 0) {
  const Count per_element = places_per_element(gemm.shape, format);
  const Count element = (*place - origin) / per_element;
  const Count element_origin = origin + element * per_element;
  const int row = static_cast<int>(element / gemm.shape.n());
  const int column = static_cast<int>(element % gemm.shape.n());
  const auto bits = static_cast<Count>(format.bits);

  double error = 0;
  while (place != end && *place - element_origin < per_element) {
    const Count result = (*place - element_origin) / bits;
    const Count result_origin = element_origin + result * bits;
    std::uint32_t mask = 0;
    for (; place != end && *place - result_origin < bits; ++place) mask ^= 1U << (*place - result_origin);
    if (mask == 0) continue;
    const int k = static_cast<int>(result / 2);
    const float value = result % 2 == 0
                            ? product_at(gemm, row, column, k)
                            : static_cast<float>(running_sum_at<Math>(gemm, row, column, k) + error);
    error += flip_error(format, value, mask);
  }
  float& output = gemm.output(row, column);
  output = static_cast<float>(output + error);
  return place;
}

}  // namespace abft
