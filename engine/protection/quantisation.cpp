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

std::vector<int> smoothing_shifts_for(std::span<const float> largest_weights,
                                      std::span<const float> largest_inputs) {
  const auto shift_for = [](double weight, double input) {
    return weight > 0 && input > 0
               ? std::clamp(std::log2(input / weight) / 2, -1.0 * kWidestShift, 1.0 * kWidestShift)
               : 0;
  };
  std::vector<int> shifts(largest_weights.size());
  std::ranges::transform(largest_weights, largest_inputs, shifts.begin(),
                         [&](double weight, double input) { return std::lround(shift_for(weight, input)); });
  // A channel that only the first token uses looks unused, and its weights must not be shifted down to
  // nothing.
  std::vector<int> sorted = shifts;
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle);
  for (int& shift : shifts) shift = std::max(shift, *middle - 1);
  return shifts;
}

Quantisation quantise_by_token(std::span<const float> largest_by_channel,
                               std::span<const float> largest_inputs, std::vector<int> shifts) {
  Quantisation found = quantise_weight(largest_by_channel, {});
  // This scale is only a unit, which keeps a usual token's outputs near the model's own.
  double sum = 0;
  for (std::size_t channel = 0; channel < shifts.size(); ++channel)
    sum += std::ldexp(largest_inputs[channel], -shifts[channel]);
  found.input_scale = symmetric_scale({0, sum / static_cast<double>(shifts.size())});
  found.input_zero_point = 0;
  found.smoothing_shifts = std::move(shifts);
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
