#pragma once

#include <array>
#include <bit>
#include <numeric>

#include "kernels/simulator/scheduler.h"

// The primitives of kernels/cuda/threads.h, for a kernel that the simulator runs.
#define ABFT_DEVICE inline
#define ABFT_UNROLL

namespace abft::gpu {

using simulator::Scope;
using Where = std::source_location;

inline int thread_in_block() { return simulator::running.thread; }
inline int block_in_grid() { return simulator::running.block; }
inline int blocks_in_grid() { return simulator::running.blocks; }

inline void sync_warp(Where where = Where::current()) { simulator::barrier(Scope::warp, where); }
inline void sync_block(Where where = Where::current()) { simulator::barrier(Scope::block, where); }
inline void sync_grid(Where where = Where::current()) { simulator::barrier(Scope::grid, where); }

// Each lane hands in a value. The last to come lets `mix` turn them into each lane's result.
template <class T, class Mix>
T exchange(T value, Where where, Mix mix) {
  using Values = std::array<T, kWarpSize>;
  static_assert(sizeof(Values) <= simulator::Exchange::kBytes);
  simulator::Exchange& place = *simulator::running.exchange;
  const std::size_t own = thread_in_block() % kWarpSize * sizeof(T);
  std::memcpy(&place.given[own], &value, sizeof(T));
  if (++place.arrived == kWarpSize) {
    place.arrived = 0;
    Values values;
    std::memcpy(&values, place.given.data(), sizeof values);
    mix(values);
    std::memcpy(place.taken.data(), &values, sizeof values);
  }
  simulator::wait_at(Scope::warp, where);
  std::memcpy(&value, &place.taken[own], sizeof(T));
  return value;
}

// In the order of cooperative groups' butterfly, so that sums round as they do on a GPU.
template <class T, class Fold>
T warp_reduce(T value, Fold fold, Where where = Where::current()) {
  return exchange(value, where, [&](auto& values) {
    for (int half = kWarpSize / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane) values[lane] = fold(values[lane], values[lane + half]);
    }
    values.fill(T(values[0]));
  });
}

inline unsigned ballot(bool vote, Where where = Where::current()) {
  return warp_reduce(vote ? 1U << thread_in_block() % kWarpSize : 0, std::bit_or(), where);
}

template <class T>
T from_lane(T value, int lane, Where where = Where::current()) {
  return exchange(value, where, [&](auto& values) { values.fill(T(values.at(lane))); });
}

template <class T>
T from_partner(T value, int lane_mask, Where where = Where::current()) {
  return exchange(value, where, [&](auto& values) {
    const auto given = values;
    for (int lane = 0; lane < kWarpSize; ++lane) values[lane] = given.at(lane ^ lane_mask);
  });
}

inline unsigned warp_inclusive_sum(unsigned value, Where where = Where::current()) {
  return exchange(value, where,
                  [](auto& values) { std::partial_sum(values.begin(), values.end(), values.begin()); });
}

// Threads only take turns at barriers and exchanges, so any one step is atomic.
inline unsigned fetch_add(unsigned& counter, unsigned amount) { return (counter += amount) - amount; }
inline int lowest_set_bit(unsigned bits) { return std::countr_zero(bits); }

}  // namespace abft::gpu
