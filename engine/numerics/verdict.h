#pragma once

#include <array>

#include "engine/numerics/operators.h"

// Judges a computed value against the exact one, and names the kind of error.
namespace abft::numerics {

enum class Kind : std::uint8_t { none, overflow, underflow, special_value, rounding, casting, data_type };
inline constexpr std::array kKindNames{"none",     "overflow", "underflow", "special value",
                                       "rounding", "casting",  "data type"};

struct Verdict {
  Kind kind = Kind::none;
  bool documented = false;  // The result is what IEEE 754 or the library's bound says it may be.

  auto operator<=>(const Verdict&) const = default;
};

Verdict judge(const Operator& op, Allowance allowance, const Truth& truth, double result);

// From the exact value. Infinite where only one of the two is finite.
double ulps_off(const Truth& truth, double result);

// For a float operator, from its value in double.
Truth screened_truth(double in_double, const Grid& grid);

}  // namespace abft::numerics
