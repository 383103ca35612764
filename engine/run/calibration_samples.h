#pragma once

#include <span>
#include <vector>

#include "kernels/common/host_device.h"

namespace abft {

// Chooses `count` of a data set's samples, or all if it has fewer, in rising order. They are drawn at random,
// so that no order of the data biases them, and classes take turns. `labels` may be empty. The choice is the
// same in every run.
std::vector<Index> calibration_samples(Index data_size, std::span<const int> labels, Index count);

}  // namespace abft
