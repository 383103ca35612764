#pragma once

#include "kernels/common/host_device.h"
#include "kernels/cuda/geometry.h"

// All that the kernels use of a GPU. nvcc takes it from cooperative groups, and any other compiler from the
// simulator, so both run the very same kernels.
//
// A kernel is a struct that holds its arguments, and has
//   Shared                  the type of a block's shared memory, which starts as garbage
//   kCooperative            whether it calls sync_grid, so that all its blocks have to be resident at once
//   operator()(Shared&)     what each thread does
// It covers its work with a grid of any size.
#ifndef __CUDACC__
#include "kernels/simulator/threads.h"
#else
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#define ABFT_DEVICE __device__ __forceinline__
#define ABFT_UNROLL _Pragma("unroll")

namespace abft::gpu {

namespace cg = cooperative_groups;

ABFT_DEVICE int thread_in_block() { return static_cast<int>(threadIdx.x); }
ABFT_DEVICE int block_in_grid() { return static_cast<int>(blockIdx.x); }
ABFT_DEVICE int blocks_in_grid() { return static_cast<int>(gridDim.x); }
ABFT_DEVICE auto this_warp() { return cg::tiled_partition<kWarpSize>(cg::this_thread_block()); }

ABFT_DEVICE void sync_warp() { this_warp().sync(); }
ABFT_DEVICE void sync_block() { cg::this_thread_block().sync(); }
ABFT_DEVICE void sync_grid() { cg::this_grid().sync(); }

// All lanes of a warp call these five together. A value has at most 32 bytes.
ABFT_DEVICE unsigned ballot(bool vote) { return this_warp().ballot(vote); }

template <class T>
ABFT_DEVICE T from_lane(T value, int lane) {
  return this_warp().shfl(value, lane);
}

template <class T>
ABFT_DEVICE T from_partner(T value, int lane_mask) {
  return this_warp().shfl_xor(value, lane_mask);
}

// `fold` has to be commutative, so that all lanes get the same bits.
template <class T, class Fold>
ABFT_DEVICE T warp_reduce(T value, Fold fold) {
  return cg::reduce(this_warp(), value, fold);
}

ABFT_DEVICE unsigned warp_inclusive_sum(unsigned value) { return cg::inclusive_scan(this_warp(), value); }

ABFT_DEVICE unsigned fetch_add(unsigned& counter, unsigned amount) { return atomicAdd(&counter, amount); }
ABFT_DEVICE int lowest_set_bit(unsigned bits) { return __ffs(static_cast<int>(bits)) - 1; }

}  // namespace abft::gpu
#endif
