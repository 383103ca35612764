#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace abft {

// For a large weight that is about to be written. Its page faults are otherwise a third of the time that a
// model takes to open. This is only advice, so a refusal does no harm.
inline void prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(start) % kPage;
  // The next weight mostly follows in memory, and can then share the last huge page.
  if (bytes >= kHugePage)
    madvise(static_cast<char*>(start) - into_page, into_page + bytes + kHugePage, MADV_HUGEPAGE);
}

}  // namespace abft
