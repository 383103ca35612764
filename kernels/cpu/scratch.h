#pragma once

#include <hwy/aligned_allocator.h>

#include <vector>

// Provides aligned scratch memory.
namespace abft {

// A vector load that straddles two cache lines takes twice as long.
template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kLine{64};

  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), kLine)); }
  void deallocate(T* values, std::size_t /*count*/) { ::operator delete(values, kLine); }
  // Scratch grows and shrinks with each layer, and is written before it is read, so `resize` clears nothing.
  void construct(T* /*value*/) {}
  bool operator==(const CacheLineAllocator&) const = default;
};

using AlignedSums = std::vector<double, CacheLineAllocator<double>>;

// Aligned and uninitialised. It is valid until this thread asks for the same type again.
template <class T>
T* scratch_of_this_thread(std::size_t count) {
  thread_local std::size_t room = 0;
  thread_local hwy::AlignedFreeUniquePtr<T[]> scratch;  // NOLINT(modernize-avoid-c-arrays)
  if (count > room) {
    scratch = hwy::AllocateAligned<T>(count);
    room = scratch ? count : 0;
    if (!scratch) throw std::bad_alloc();
  }
  return scratch.get();
}

}  // namespace abft
