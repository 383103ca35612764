#pragma once

#include <array>
#include <cmath>
#include <compare>

#include "kernels/common/host_device.h"
#include "kernels/common/named.h"

// Converts between values and their bits in each number format.
namespace abft {

// How one value is held in bits.
struct Encoding {
  // `floating` has fp32's exponent, and `quarter` is fp8. `saturating` and `wrapping` are two's-complement
  // fixed point.
  enum class Kind : std::uint8_t { floating, half, saturating, wrapping, quarter };

  Kind kind = Kind::floating;
  int bits = 32;
  int fraction_bits = 23;  // In fixed point it may be negative, or over `bits`.
  int zero_point = 0;      // The code that stands for 0, in an operand of int8.

  bool operator==(const Encoding&) const = default;
};

// How int8's integers are held in floats: less their zero points, and with these fraction bits. They and
// their sums are then exact in fp32, and about as large as the model's own values.
struct Scales {
  int weight = 0;
  int input = 0;
  int weight_zero_point = 0;  // Where neither is 0, a product's 16 bits are its lowest ones.
  int input_zero_point = 0;
};

// A format is the encoding of a GEMM's operands. That of its products and sums follows from it.
struct NumberFormat {
  Encoding::Kind kind = Encoding::Kind::floating;
  int bits = 32;
  int fraction_bits = 23;

  // qI.F
  static constexpr NumberFormat fixed(int integer_bits, int fraction_bits) {
    return {Encoding::Kind::saturating, integer_bits + fraction_bits, fraction_bits};
  }

  // Operands become integers by calibrated scales, and sums are integers that wrap around.
  ABFT_HD bool is_quantised() const { return kind == Encoding::Kind::wrapping; }

  // The GEMM multiplies in fp32, and each output is rounded to the format after its check.
  ABFT_HD bool is_fixed_point() const { return kind == Encoding::Kind::saturating; }

  // What the GEMM itself computes in.
  NumberFormat rounding() const { return is_fixed_point() ? NumberFormat() : *this; }

  ABFT_HD Encoding weight(Scales scales) const { return operand(scales.weight, scales.weight_zero_point); }
  ABFT_HD Encoding input(Scales scales) const { return operand(scales.input, scales.input_zero_point); }
  ABFT_HD Encoding operand(int scale, int zero_point = 0) const {
    return is_quantised() ? Encoding{kind, bits, scale, zero_point} : Encoding{kind, bits, fraction_bits};
  }
  ABFT_HD Encoding product(Scales scales) const { return result(2 * bits, scales); }
  ABFT_HD Encoding sum(Scales scales) const { return result(32, scales); }

  auto operator<=>(const NumberFormat&) const = default;

 private:
  ABFT_HD Encoding result(int integer_bits, Scales scales) const {
    if (is_quantised()) return {kind, integer_bits, scales.weight + scales.input};
    return is_fixed_point() ? operand(0) : Encoding();
  }
};

// All formats but qI.F, which is a family.
inline constexpr auto kNumberFormats = std::to_array<Named<NumberFormat>>({
    {"fp32", {}, "changes nothing"},
    {"bf16", {Encoding::Kind::floating, 16, 7}, "rounds the operands to 8 significant bits"},
    {"fp16", {Encoding::Kind::half, 16, 10}, "rounds them to half precision"},
    {"tf32", {Encoding::Kind::floating, 19, 10}, "rounds them as tensor cores do"},
    {"fp8-e4m3", {Encoding::Kind::quarter, 8, 3}, "rounds them to 4 significant bits, up to 448"},
    {"fp8-e5m2", {Encoding::Kind::quarter, 8, 2}, "rounds them to 3 significant bits, up to 57,344"},
    {"int8", {Encoding::Kind::wrapping, 8, 0}, "quantises them and adds in 32-bit integers"},
});

constexpr NumberFormat format_named(std::string_view name) { return value_named(kNumberFormats, name); }

ABFT_HD inline double power_of_two(int exponent) {
  return bits_as<double>(static_cast<Count>(1023 + exponent) << 52);
}

// Ties go to even, but away from zero in tf32, as on NVIDIA's tensor cores.
ABFT_HD inline float with_fraction_bits(float value, int kept, bool ties_away) {
  const auto pattern = bits_as<std::uint32_t>(value);
  const int dropped = 23 - kept;
  const std::uint32_t tie = ties_away ? 1 : pattern >> dropped & 1;
  const auto nearest = bits_as<float>((pattern + (1U << (dropped - 1)) - 1 + tie) >> dropped << dropped);
  return value == value ? nearest : value;  // NOLINT(misc-redundant-expression): false for NaN.
}

// The OCP's two kinds of fp8. E5M2 keeps its highest exponent for Inf and NaN, as IEEE 754 does. E4M3 has no
// Inf, and one NaN of each sign.
struct Quarter {
  int fraction_bits;

  ABFT_HD bool has_infinity() const { return fraction_bits == 2; }
  ABFT_HD float largest() const { return has_infinity() ? 57344.0F : 448.0F; }
  ABFT_HD float smallest_step() const { return has_infinity() ? 0x1p-16F : 0x1p-9F; }
  ABFT_HD float smallest_normal() const { return has_infinity() ? 0x1p-14F : 0x1p-6F; }
  ABFT_HD std::uint32_t first_normal_code() const { return 1U << fraction_bits; }

  // Added to a normal code, it moves the exponent's bias to fp32's.
  ABFT_HD std::uint32_t rebiasing() const { return (has_infinity() ? 112U : 120U) << fraction_bits; }

  ABFT_HD float nearest(float value) const {
    const float within = value > largest() ? largest() : value < -largest() ? -largest() : value;
    return fabsf(within) < smallest_normal() ? rintf(within / smallest_step()) * smallest_step()
                                             : with_fraction_bits(within, fraction_bits, false);
  }

  ABFT_HD std::uint32_t encode(float value) const {
    const float size = fabsf(value);
    const std::uint32_t sign = bits_as<std::uint32_t>(value) >> 24 & 0x80;
    if (size < smallest_normal()) return sign | static_cast<std::uint32_t>(size / smallest_step());
    if (size <= largest())
      return sign | ((bits_as<std::uint32_t>(size) >> (23 - fraction_bits)) - rebiasing());
    return sign | (has_infinity() && size > largest() ? 0x7C : 0x7F);
  }

  ABFT_HD float decode(std::uint32_t code) const {
    const std::uint32_t rest = code & 0x7F;
    const float size = rest < first_normal_code()
                           ? static_cast<float>(rest) * smallest_step()
                           : bits_as<float>((rest + rebiasing()) << (23 - fraction_bits));
    const float held = size <= largest() ? size : has_infinity() && rest == 0x7C ? INFINITY : NAN;
    return (code & 0x80) != 0 ? -held : held;
  }
};

// The nearest value that an encoding holds. Fixed point and fp8 saturate.
ABFT_HD inline float rounded(Encoding encoding, float value) {
  if (encoding.kind == Encoding::Kind::floating && encoding.bits == 32) return value;
  if (encoding.kind == Encoding::Kind::floating)
    return with_fraction_bits(value, encoding.fraction_bits, encoding.bits == 19);
  if (encoding.kind == Encoding::Kind::quarter) return Quarter{encoding.fraction_bits}.nearest(value);
  if (encoding.kind == Encoding::Kind::half) {
    const float nearest =
        fabsf(value) < 0x1p-14F ? rintf(value * 0x1p24F) * 0x1p-24F : with_fraction_bits(value, 10, false);
    return fabsf(nearest) > 65504 ? copysignf(INFINITY, value) : nearest;
  }
  const auto scale = static_cast<float>(power_of_two(encoding.fraction_bits));
  const float steps = value == value ? rintf(value * scale) : 0;  // NOLINT(misc-redundant-expression)
  const auto limit = static_cast<float>(1U << (encoding.bits - 1));
  const auto zero = static_cast<float>(encoding.zero_point);
  return larger(-limit - zero, smaller(steps, limit - 1 - zero)) * (1 / scale);
}

ABFT_HD inline std::uint32_t encode(Encoding encoding, double value) {
  const auto single = static_cast<float>(value);
  if (encoding.kind == Encoding::Kind::floating)
    return bits_as<std::uint32_t>(single) >> (32 - encoding.bits);
  if (encoding.kind == Encoding::Kind::quarter) return Quarter{encoding.fraction_bits}.encode(single);
  if (encoding.kind == Encoding::Kind::half) {
    // The factor moves the exponent's bias from 127 to 15, and leaves that of Inf and NaN all ones.
    const auto pattern = bits_as<std::uint32_t>(single * 0x1p-112F);
    return (pattern >> 16 & 0x8000) | (pattern >> 13 & 0x7FFF);
  }
  const bool saturates = encoding.kind == Encoding::Kind::saturating;
  const double limit = power_of_two(saturates ? encoding.bits - 1 : 62);
  const double steps =
      std::isnan(value) ? 0 : rint((saturates ? single : value) * power_of_two(encoding.fraction_bits));
  return static_cast<std::uint32_t>(static_cast<Index>(larger(-limit, smaller(steps, limit - 1))) +
                                    encoding.zero_point);
}

// Bits of `code` above the encoding's own do not count.
ABFT_HD inline double decode(Encoding encoding, std::uint32_t code) {
  const int spare = 32 - encoding.bits;
  if (encoding.kind == Encoding::Kind::floating) return bits_as<float>(code << spare);
  if (encoding.kind == Encoding::Kind::quarter) return Quarter{encoding.fraction_bits}.decode(code);
  if (encoding.kind == Encoding::Kind::half) {
    const std::uint32_t not_finite = (code & 0x7C00) == 0x7C00 ? 0x7F800000 : 0;
    return bits_as<float>((code & 0x8000) << 16 | (code & 0x7FFF) << 13 | not_finite) * 0x1p112;
  }
  return ((static_cast<std::int32_t>(code << spare) >> spare) - encoding.zero_point) *
         power_of_two(-encoding.fraction_bits);
}

}  // namespace abft
