#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define ABFT_HD __host__ __device__
// For long functions that a kernel calls in many places, or seldom. Their copies would use up its registers.
#define ABFT_OUT_OF_LINE __host__ __device__ __noinline__
#else
#define ABFT_HD
#define ABFT_OUT_OF_LINE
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
ABFT_HD inline double larger_magnitude(double a, double b) {
  return bits_as<double>(larger(bits_as<Count>(a) << 1, bits_as<Count>(b) << 1) >> 1);
}

ABFT_HD inline void raise_to(double& largest, double magnitude) {
#ifdef __CUDA_ARCH__
  // Few values set a record, and so few threads have to queue for the atomic.
  const Count pattern = bits_as<Count>(magnitude) << 1 >> 1;
  if (pattern > bits_as<Count>(largest)) atomicMax(reinterpret_cast<Count*>(&largest), pattern);
#else
  largest = larger_magnitude(largest, magnitude);
#endif
}

}  // namespace abft
