#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/common/host_device.h"

namespace abft::gpu {

// Cuts one allocation into a layer's scratch arrays. Without memory, it only measures what they need.
class Arena {
 public:
  // Keeps arrays apart, so that the simulator can tell when a kernel oversteps one.
  static constexpr Index kGap = 128;

  struct Array {
    Index offset;
    Index bytes;
  };

  explicit Arena(void* memory = nullptr) : memory_(static_cast<std::byte*>(memory)) {}

  template <class T>
  T* take(Index count) {
    const Index offset = bytes_;
    arrays_.push_back({offset, count * static_cast<Index>(sizeof(T))});
    bytes_ += (divide_up(arrays_.back().bytes, kGap) + 1) * kGap;
    return memory_ ? reinterpret_cast<T*>(memory_ + offset) : nullptr;
  }

  Index bytes() const { return bytes_; }
  std::span<const Array> arrays() const { return arrays_; }

 private:
  std::byte* memory_;
  Index bytes_ = 0;
  std::vector<Array> arrays_;
};

}  // namespace abft::gpu
