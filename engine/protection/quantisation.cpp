#include "engine/protection/quantisation.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace abft {
namespace {

// Scales are fp32 numbers, and large enough that products of two steps still are.
double as_scale(double step) { return step > 0 ? std::max(static_cast<float>(step), 0x1p-40F) : 1; }

double symmetric_scale(Extent extent) { return as_scale(std::max(-extent.lowest, extent.highest) / 127); }

std::pair<double, int> scale_and_zero_point(Extent extent) {
  const double scale = as_scale((extent.highest - extent.lowest) / 255);
  return {scale, -128 - static_cast<int>(std::nearbyint(extent.lowest / scale))};
}

int fraction_bits_near(double step) {
  return static_cast<int>(std::clamp(-std::round(std::log2(step)), -80.0, 80.0));
}

}  // namespace

Scales Quantisation::held_as() const {
  if (weight_scales.empty()) return {};
  const double squares =
      std::inner_product(weight_scales.begin(), weight_scales.end(), weight_scales.begin(), 0.0);
  const int input = fraction_bits_near(input_scale);
  const int product =
      fraction_bits_near(input_scale * std::sqrt(squares / static_cast<double>(weight_scales.size())));
  return {product - input, input, weight_zero_point, input_zero_point};
}

Quantisation quantise_weight(std::span<const float> largest_by_channel, Extent input) {
  Quantisation found;
  const float largest = std::ranges::max(largest_by_channel);
  // Any scale suits a channel of zeros.
  for (const float own : largest_by_channel)
    found.weight_scales.push_back(symmetric_scale({0, own > 0 ? own : largest}));
  std::tie(found.input_scale, found.input_zero_point) = scale_and_zero_point(input);
  return found;
}

Quantisation quantise_activations(Extent weight, Extent input) {
  Quantisation found{{symmetric_scale(weight)}, symmetric_scale(input)};
  if (weight.lowest >= 0) {
    std::tie(found.weight_scales.front(), found.weight_zero_point) = scale_and_zero_point(weight);
  } else {
    std::tie(found.input_scale, found.input_zero_point) = scale_and_zero_point(input);
  }
  return found;
}

}  // namespace abft
