#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define ABFT_HD __host__ __device__
#else
#define ABFT_HD
#endif

namespace abft {

using Index = std::int64_t;
using Count = unsigned long long;  // The one 64-bit type that CUDA's atomics take.

template <class To, class From>
ABFT_HD To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

template <class T>
ABFT_HD T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
ABFT_HD T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
ABFT_HD T divide_up(T a, T b) {
  return (a + b - 1) / b;
}

// std::lower_bound, which is host-only.
ABFT_HD inline const Count* first_not_below(const Count* begin, const Count* end, Count value) {
  while (begin != end) {
    const Count* middle = begin + (end - begin) / 2;
    if (*middle < value) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

// Device threads share a report; on the host each thread has its own.
ABFT_HD inline void add_to(Count& counter, Count amount) {
#ifdef __CUDA_ARCH__
  if (amount != 0) atomicAdd(&counter, amount);
#else
  counter += amount;
#endif
}

// Magnitudes order like their bit patterns, with NaN on top, so an integer maximum never loses a NaN.
ABFT_HD inline void raise_to(double& largest, double magnitude) {
  const Count pattern = bits_as<Count>(magnitude) & ~(Count{1} << 63);
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<Count*>(&largest), pattern);
#else
  largest = bits_as<double>(larger(bits_as<Count>(largest), pattern));
#endif
}

}  // namespace abft
