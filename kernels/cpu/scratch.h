#pragma once

#include <hwy/aligned_allocator.h>

namespace abft {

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
