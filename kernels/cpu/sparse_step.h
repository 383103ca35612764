#pragma once

#include <cstdint>
#include <span>

#include "kernels/common/host_device.h"

// What the sparse convolution hands to its inner loop, which is compiled for each instruction set.
namespace abft::sparse {

inline constexpr Index kSide = 64;  // Of a block of W.
using Channels = std::uint64_t;     // A bit for each channel of a block.

// One block of W, to be added to the sums of some pixels.
struct Step {
  const float* weights;
  Channels used_next;  // Of the block that follows, which is fetched meanwhile.
  const float* x;      // At the block's first channel.
  Index x_step;
  const Channels* used;          // By input pixel: those that are not zero.
  std::span<const int> sources;  // The input pixel under this tap, or −1 for padding.
  float* sums;
  bool is_first;
  float* const* results;  // Null but in the last step. Each pixel's sums then go `offset` past its own.
  Index offset;
};

}  // namespace abft::sparse
