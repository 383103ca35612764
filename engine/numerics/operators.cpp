#include "engine/numerics/operators.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "engine/model/torch_math.h"
#include "engine/numerics/exact.h"
#include "kernels/common/number_format.h"
#include "kernels/common/operator_table.h"

namespace abft::numerics {
namespace {

using Language = Implementation::Language;
using Function = double (*)(double);

constexpr Domain kAll;
constexpr Domain kUnit{-1, 1};
constexpr Domain kPositive{0};
constexpr Domain kOverOne{1};
constexpr Domain kOverMinusOne{-1};
constexpr Domain kToOne{0, 1};
constexpr Domain kToTwo{0, 2};
constexpr Domain kGamma{.has_poles = true};

constexpr double kGlibcUlps = 9;    // Its manual's limit for results that are not correctly rounded.
constexpr double kFormulaUlps = 8;  // Nobody documents one for a formula.

Bound log_gamma(double ulps, double from, double to) {
  return Bound([=](double x) { return Allowance{x > from && x < to ? INFINITY : ulps}; });
}
Bound bessel(double ulps, double absolute) {
  return Bound([=](double x) { return std::abs(x) < 8 ? Allowance{ulps} : Allowance{0, absolute}; });
}
Bound growing(double rate) {
  return Bound([=](double x) { return Allowance{2 + std::floor(std::abs(rate * x))}; });
}
Bound fast_log(double ulps, double log_absolute) {
  return Bound(
      [=](double x) { return x >= 0.5 && x <= 2 ? Allowance{0, std::exp2(log_absolute)} : Allowance{ulps}; });
}
Bound fast_wave(double log_absolute) {
  return Bound([=](double x) {
    return Allowance{std::abs(x) <= std::numbers::pi ? 0 : INFINITY, std::exp2(log_absolute)};
  });
}

Evaluate each(Function function) {
  return [function](std::span<const double> inputs, std::span<double> results) {
    std::ranges::transform(inputs, results.begin(), function);
  };
}

template <class Integer>
double saturated(double whole) {
  return std::clamp<double>(whole, std::numeric_limits<Integer>::min(),
                            static_cast<double>(std::numeric_limits<Integer>::max()));
}

// One function in both widths.
struct Widths {
  Function in_float = nullptr;
  Function in_double = nullptr;
};

class OperatorRows {
 public:
  explicit OperatorRows(bool with_gpu) : with_gpu_(with_gpu) {}

  void add_math(const std::string& name, Domain domain, const std::array<Bound, 2>& bounds, Exact exact,
                const std::string& torch, Widths in_c) {
    for (const bool in_double : {false, true}) {
      const std::string own = in_double ? name : name + 'f';
      const Bound& bound = bounds.at(in_double ? 1 : 0);
      add({own, in_double, domain}, exact).screen =
          in_c.in_double ? each(in_c.in_double) : torch_function(torch, true, false);
      const bool is_exact = bound.at(1).ulps == 0;
      if (in_c.in_float)
        add_c(in_double ? in_c.in_double : in_c.in_float, is_exact ? 0 : kGlibcUlps, "glibc's manual",
              own + "(x)");
      add_others(own + "(x)", bound, kCudaGuide, torch);
    }
    ++number_;
  }

  void add_fast(const std::string& name, Domain domain, const Bound& bound, Exact exact, Widths accurate,
                const std::string& in_c) {
    add({name, false, domain}, exact).screen = each(accurate.in_double);
    if (with_gpu_) add_c(accurate.in_float, kGlibcUlps, "glibc's manual", in_c + "(x)");
    add_others(name + "(x)", bound, kCudaGuide, "");
    ++number_;
  }

  // C leaves a cast out of range undefined, so its side saturates as the GPU's instruction does.
  template <class Integer>
  void add_cast(const std::string& name, Exact exact, Function rounding, Function cast,
                const std::string& in_c) {
    using Limits = std::numeric_limits<Integer>;
    add({name, false, kAll, Operator::Family::cast, kDoubleGrid, {Limits::min(), Limits::max()}}, exact)
        .screen = each(rounding);
    add_c(cast, 0, "IEEE 754",
          "fmin(fmax(" + in_c + "(x), " + std::to_string(Limits::min()) + ".0), " +
              std::to_string(Limits::max()) + ".0)");
    add_others(name + "(x)", 0, "IEEE 754", "");
    ++number_;
  }

  void add_narrowing(const std::string& name, NumberFormat format, Function ours,
                     const std::string& in_cuda) {
    const bool half = format == format_named("fp16");
    const bool tf32 = format == format_named("tf32");
    const Grid grid{format.operand(0).fraction_bits + 1, half ? -14 : -126, half ? 15 : 127, tf32};
    add({name, false, kAll, Operator::Family::narrowing, grid}, exact_identity).screen =
        each([](double x) { return x; });
    add_c(ours, 0, "IEEE 754", half ? "(float)(_Float16)x" : tf32 ? "as_tf32(x)" : "as_bf16(x)");
    add_others(in_cuda, 0, "IEEE 754", tf32 ? "" : name);
    ++number_;
  }

  void add_formula(const std::string& name, Exact exact, Widths in_c, const std::string& expression) {
    const Function gelu = [](double x) {
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    };  // Nothing cancels.
    for (const bool in_double : {false, true}) {
      add({in_double ? name : name + 'f', in_double}, exact).screen =
          each(name == "gelu" ? gelu : in_c.in_double);
      add_c(in_double ? in_c.in_double : in_c.in_float, kFormulaUlps, "", expression);
      add_others(expression, kFormulaUlps, "", name);
    }
    ++number_;
  }

  std::vector<Operator> operators;

 private:
  static constexpr const char* kCudaGuide = "CUDA's guide";

  Operator& add(Operator added, Exact exact) {
    if (added.in_double) added.grid = kDoubleGrid;
    added.truth = [exact](double x, const Grid& grid) { return truth_of(exact, x, grid); };
    return operators.emplace_back(std::move(added));
  }

  void add_c(Function function, const Bound& bound, const std::string& source,
             const std::string& expression) {
    operators.back().implementations.push_back({"C", each(function), bound, source, Language::c, expression});
  }

  // LibTorch documents no bounds, so it is held to CUDA's.
  void add_others(const std::string& in_cuda, const Bound& bound, const std::string& source,
                  const std::string& torch) {
    Operator& last = operators.back();
    for (const bool on_gpu : {false, true}) {
      if (torch.empty() || (on_gpu && !(with_gpu_ && torch_has_gpu()))) continue;
      last.implementations.push_back(
          {on_gpu ? "LibTorch CUDA" : "LibTorch", torch_function(torch, last.in_double, on_gpu), bound,
           source == kCudaGuide ? "" : source, Language::python, torch_expression(torch), on_gpu});
    }
    if (with_gpu_)
      last.implementations.push_back(
          {"CUDA", on_cuda(last.in_double), bound, source, Language::cuda, in_cuda, true});
  }

  Evaluate on_cuda([[maybe_unused]] bool in_double) const {
#ifdef ABFT_CUDA
    return [number = number_, in_double](std::span<const double> inputs, std::span<double> results) {
      evaluate_on_cuda(number, in_double, inputs.data(), results.data(), std::ssize(inputs));
    };
#else
    return {};
#endif
  }

  bool with_gpu_;
  int number_ = 0;
};

constexpr Exact kExactrint = mpfr_rint_roundeven;
constexpr Exact kExacttrunc = mpfr_rint_trunc;
constexpr Exact kExactceil = mpfr_rint_ceil;
constexpr Exact kExactfloor = mpfr_rint_floor;

}  // namespace

std::vector<Operator> all_operators(bool with_gpu) {
  using std::erf, std::exp, std::fmax, std::sqrt;
  OperatorRows table(with_gpu);
// NOLINTBEGIN(bugprone-macro-parentheses, modernize-avoid-c-style-cast)
#define ABFT_IN_C(name)                                                                                     \
  {                                                                                                         \
    [](double x) -> double { return ::name##f(static_cast<float>(x)); }, [](double x) { return ::name(x); } \
  }
#define ABFT_MATH(name, domain, in_float, in_double, exact, torch) \
  table.add_math(#name, domain, {Bound(in_float), Bound(in_double)}, exact, torch, ABFT_IN_C(name));
#define ABFT_CUDA_MATH(name, domain, in_float, in_double, exact, torch) \
  table.add_math(#name, domain, {Bound(in_float), Bound(in_double)}, exact, torch, {});
#define ABFT_FAST(name, accurate, domain, bound) \
  table.add_fast(#name, domain, bound, mpfr_##accurate, ABFT_IN_C(accurate), #accurate "f");
#define ABFT_CAST(name, rounding, type)                                \
  table.add_cast<type>(                                                \
      #name, kExact##rounding, [](double x) { return ::rounding(x); }, \
      [](double x) { return saturated<type>(::rounding##f(static_cast<float>(x))); }, #rounding "f");
#define ABFT_NARROW(name, format, in_cuda)                                                                 \
  table.add_narrowing(                                                                                     \
      #name, format_named(#format),                                                                        \
      [](double x) -> double { return rounded(format_named(#format).operand(0), static_cast<float>(x)); }, \
      #in_cuda);
#define ABFT_IN(type, expression)         \
  [](double input) -> double {            \
    using T = type;                       \
    const auto x = static_cast<T>(input); \
    return expression;                    \
  }
#define ABFT_FORMULA(name, expression)                                                              \
  table.add_formula(#name, exact_##name, {ABFT_IN(float, expression), ABFT_IN(double, expression)}, \
                    #expression);
  ABFT_OPERATORS(ABFT_MATH, ABFT_CUDA_MATH, ABFT_FAST, ABFT_CAST, ABFT_NARROW, ABFT_FORMULA)
  // NOLINTEND(bugprone-macro-parentheses, modernize-avoid-c-style-cast)
  return std::move(table.operators);
}

}  // namespace abft::numerics
