#pragma once

// The sizes of a warp and of every kernel's blocks, in threads.
namespace abft::gpu {

constexpr int kWarpSize = 32;
constexpr int kWarpsInBlock = 4;
constexpr int kBlockSize = kWarpsInBlock * kWarpSize;

}  // namespace abft::gpu
