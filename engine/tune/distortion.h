#pragma once

// The search steers by how far the outputs move, since a drop of 1% is a handful of samples and mostly noise.
namespace abft {

// From a task's `change_between`. It runs from 0 to 1, as a sample can only be lost once, and its mean is of
// the order of the drop.
inline double distortion_of(double change) { return 1 - 2 / (2 + change); }

inline double distortion_per_change(double change) { return 1 / (2 + change); }

}  // namespace abft
