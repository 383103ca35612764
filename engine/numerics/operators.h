#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

// The numerics lab, after GPU-NBDetect: where a library's floating point departs from the truth.
namespace abft::numerics {

// Open, and without what libraries document as special cases: zeros, infinities, NaN and poles.
struct Domain {
  double lowest = -INFINITY;
  double highest = INFINITY;
  bool has_poles = false;  // At the negative integers.

  bool contains(double x) const {
    const bool is_pole = has_poles && x < 0 && x == std::floor(x);
    return x > lowest && x < highest && x != 0 && !is_pole;
  }
};

// A result passes within either.
struct Allowance {
  double ulps = 0;
  double absolute = 0;
};

struct Bound {
  std::function<Allowance(double x)> at;

  Bound(double ulps) : at([ulps](double /*x*/) { return Allowance{ulps}; }) {}
  explicit Bound(std::function<Allowance(double)> varying) : at(std::move(varying)) {}
};

// The numbers that a result is rounded to.
struct Grid {
  int digits;
  int lowest_exponent;  // Of a normal number.
  int highest_exponent;
  bool ties_away = false;

  double step_at(int exponent) const {
    return std::ldexp(1.0, std::max(exponent, lowest_exponent) - digits + 1);
  }
  double largest() const { return std::ldexp(2 - std::ldexp(1.0, 1 - digits), highest_exponent); }
};

inline constexpr Grid kFloatGrid{24, -126, 127};
inline constexpr Grid kDoubleGrid{53, -1022, 1023};

struct Truth {
  double rounded = 0;  // Correctly, to the operator's grid.
  double ulp = 1;      // At the exact value.
  double rest = 0;     // Exact − rounded, in ulps.
  bool is_zero = false;
};

using Evaluate = std::function<void(std::span<const double> inputs, std::span<double> results)>;

// One library's version of an operator.
struct Implementation {
  enum class Language : std::uint8_t { c, cuda, python };

  std::string backend;
  Evaluate evaluate;
  Bound bound;
  std::string bound_source;
  Language language = Language::c;
  std::string expression;  // In x, for a reproducer.
  bool on_gpu = false;
};

struct Operator {
  enum class Family : std::uint8_t { function, cast, narrowing };

  std::string name;  // As in C: "cosh" is in double, and "coshf" in float.
  bool in_double = false;
  Domain domain;
  Family family = Family::function;
  Grid grid = kFloatGrid;
  std::pair<long double, long double> integers;  // The least and the greatest result of a cast.
  std::function<Truth(double x, const Grid& grid)> truth;
  Evaluate screen;  // In double, and so good enough to judge most float results. May be empty.
  std::vector<Implementation> implementations;  // Those that can run here, the CPU's first.

  double start() const { return domain.contains(0.75) ? 0.75 : 1.5; }
};

std::vector<Operator> all_operators(bool with_gpu);

}  // namespace abft::numerics
