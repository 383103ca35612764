#pragma once

#include <cmath>

#include "kernels/common/host_device.h"

namespace abft {

// What a flip hits: an fp32 result, or its two's-complement fixed-point value.
struct NumberFormat {
  bool fixed_point = false;
  int bits = 32;
  int fraction_bits = 0;

  static constexpr NumberFormat fixed(int integer_bits, int fraction_bits) {
    return {true, integer_bits + fraction_bits, fraction_bits};
  }
  bool operator==(const NumberFormat&) const = default;
};

// flipped − value, for the bits set in `mask`.
ABFT_HD inline double flip_error(NumberFormat format, float value, std::uint32_t mask) {
  if (!format.fixed_point) {
    return static_cast<double>(bits_as<float>(bits_as<std::uint32_t>(value) ^ mask)) - value;
  }
  const auto scale = static_cast<double>(Index{1} << format.fraction_bits);
  const Index sign = Index{1} << (format.bits - 1);
  const auto limit = static_cast<double>(sign);
  const double scaled = std::isnan(value) ? 0.0 : rint(value * scale);
  // Offset binary differs from two's complement in the sign bit alone, which XOR does not mind.
  const Index code = static_cast<Index>(larger(-limit, smaller(scaled, limit - 1))) + sign;
  return static_cast<double>((code ^ Index{mask}) - code) / scale;
}

}  // namespace abft
