#pragma once

#include <cstdint>
#include <span>
#include <string>

// Writes NumPy files.
namespace abft {

// The bytes of a .npy file that holds a float32 matrix.
std::string to_npy(std::span<const float> values, std::int64_t columns);

}  // namespace abft
