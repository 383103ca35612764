#pragma once

#include <span>
#include <vector>

#include "kernels/common/number_format.h"

// int8 as deployed networks have it: real value = scale × (code − zero point), with codes from −128 to 127.
namespace abft {

inline constexpr int kWidestShift = 20;

struct Quantisation {
  std::vector<double> weight_scales;  // One for each output channel, or one for all. Empty outside int8.
  double input_scale = 1;
  int weight_zero_point = 0;
  int input_zero_point = 0;

  // Only for models of text, one for each input channel. X is divided by 2^shift, and W multiplied by it.
  // Each token of X is then stretched so that its largest value is the last code, until after the check.
  std::vector<int> smoothing_shifts;

  // Faults and checksums act on the integer accumulators. So that thresholds keep about the model's own
  // units, one step of those counts as the power of two that is nearest to its root mean square over the
  // channels.
  Scales held_as() const;

  auto operator<=>(const Quantisation&) const = default;
};

// What an activation's codes have to cover. It includes 0.
struct Extent {
  double lowest = 0;
  double highest = 0;
};

// A fixed weight is symmetric, with the largest magnitude of each channel as its last code.
Quantisation quantise_weight(std::span<const float> largest_by_channel, Extent input);

// As in SmoothQuant, outliers in X are shared evenly with W. Both spans are by input channel.
std::vector<int> smoothing_shifts_for(std::span<const float> largest_weights,
                                      std::span<const float> largest_inputs);

// `largest_by_channel` is of the smoothed weight, by output channel.
Quantisation quantise_by_token(std::span<const float> largest_by_channel,
                               std::span<const float> largest_inputs, std::vector<int> shifts);

// Only one operand of a product gets a zero point: W if it is never negative, as after a softmax, and else X.
Quantisation quantise_activations(Extent weight, Extent input);

}  // namespace abft
