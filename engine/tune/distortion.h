#pragma once

#include <span>

// Measures how far faults move the logits.
namespace abft {

// The search steers by how far the logits move, since a drop of 1% is a handful of samples and mostly noise.

// The squared change of one sample's logits, over their own variance. Infinite where one is not finite.
double logit_change(std::span<const float> clean, std::span<const float> faulty);

// From 0 to 1, as a sample can only be lost once. Its mean is of the order of the drop in accuracy.
inline double distortion_of(double change) { return 1 - 2 / (2 + change); }

}  // namespace abft
