#pragma once

#include "kernels/common/report.h"
#include "kernels/cuda/threads.h"

// How a grid shares out work, and how a block's threads add up what they find.
namespace abft::gpu {

struct NothingShared {};

struct Plus {
  template <class T>
  ABFT_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

ABFT_DEVICE int lane() { return thread_in_block() % kWarpSize; }
ABFT_DEVICE int warp_in_block() { return thread_in_block() / kWarpSize; }
ABFT_DEVICE Index thread_in_grid() { return Index{block_in_grid()} * kBlockSize + thread_in_block(); }
ABFT_DEVICE Index threads_in_grid() { return Index{blocks_in_grid()} * kBlockSize; }

// Gives each item to a group of `size` neighbouring threads: one thread, a warp or a block.
template <class Work>
ABFT_DEVICE void share_among_groups(int size, Index items, Work work) {
  for (Index item = thread_in_grid() / size; item < items; item += threads_in_grid() / size) work(item);
}

// One value for each warp of a block, in shared memory.
template <class T>
struct WarpSlots {
  T of[kWarpsInBlock];  // NOLINT(modernize-avoid-c-arrays): std::array is host-only.
};

// Folds one value from each warp, and gives all threads of the block the result.
template <class T, class Fold>
ABFT_DEVICE T fold_warps(T value, Fold fold, WarpSlots<T>& slots) {
  if (lane() == 0) slots.of[warp_in_block()] = value;
  sync_block();
  T all = slots.of[0];
  for (int warp = 1; warp < kWarpsInBlock; ++warp) all = fold(all, slots.of[warp]);
  sync_block();  // The next call writes the slots again.
  return all;
}

struct Prefix {
  unsigned before = 0;
  unsigned total = 0;
};

// The sum of the values of the block's earlier threads, and of all its threads.
ABFT_DEVICE Prefix block_prefix_sum(unsigned value, WarpSlots<unsigned>& slots) {
  const unsigned through = warp_inclusive_sum(value);
  if (lane() == kWarpSize - 1) slots.of[warp_in_block()] = through;
  sync_block();
  Prefix prefix{through - value, 0};
  for (int warp = 0; warp < kWarpsInBlock; ++warp) {
    prefix.before += warp < warp_in_block() ? slots.of[warp] : 0;
    prefix.total += slots.of[warp];
  }
  sync_block();  // The next call writes the slots again.
  return prefix;
}

// Lets a block count into a tally in shared memory, which spares the layer's tally an atomic for each fault.
template <class Work>
ABFT_DEVICE void with_block_tally(Tally& own, Tally& total, Work work) {
  constexpr int kCounts = sizeof(Tally) / sizeof(Count);
  static_assert(kCounts <= kBlockSize);
  const int field = thread_in_block();
  if (field < kCounts) reinterpret_cast<Count*>(&own)[field] = 0;
  sync_block();
  work();
  sync_block();
  if (field < kCounts) add_to(reinterpret_cast<Count*>(&total)[field], reinterpret_cast<Count*>(&own)[field]);
}

// A sum in fp32 that keeps what each addition rounds away (Knuth's TwoSum). Sums of int8's accumulators stay
// exact, and it needs no fp64, which consumer GPUs run at a 64th of the speed.
struct CompensatedSum {
  static constexpr float kHeadroom =
      0x1p24F;  // Faults make values near fp32's largest, which must not overflow.

  float sum = 0;
  float lost = 0;

  ABFT_DEVICE void add(float value) {
    const float term = value * (1 / kHeadroom);
    const float next = sum + term;
    const float taken = next - sum;
    lost += (sum - (next - taken)) + (term - taken);
    sum = next;
  }
  ABFT_DEVICE double value() const { return (static_cast<double>(sum) + lost) * kHeadroom; }
};

// Neighbouring values that a thread moves with one instruction.
template <class T, int Size>
struct alignas(Size > 1 ? Size * sizeof(float) : alignof(T)) Pack {
  T of[Size];  // NOLINT(modernize-avoid-c-arrays)
};

constexpr int kWidestPack = 4;

inline bool holds_packs(const float* values) {
  return reinterpret_cast<std::uintptr_t>(values) % sizeof(Pack<float, kWidestPack>) == 0;
}

}  // namespace abft::gpu
