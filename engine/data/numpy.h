#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Writes NumPy files.
namespace abft {

// The bytes of a .npy file that holds a float32 matrix.
std::string to_npy(std::span<const float> values, const std::vector<std::int64_t>& sample_shape);

}  // namespace abft
