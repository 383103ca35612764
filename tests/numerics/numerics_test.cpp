#include <fmt/format.h>

#include <bit>
#include <cfloat>

#include "engine/common/text.h"
#include "engine/numerics/exhaustive.h"
#include "engine/numerics/lab_report.h"
#include "engine/numerics/mutators.h"
#include "tests/support/files.h"

namespace abft::numerics {
namespace {

using testing::Contains;
using testing::HasSubstr;

Operator named(const std::string& name) {
  const std::vector<Operator> all = all_operators(false);
  return *std::ranges::find(all, name, &Operator::name);
}

// The operator, with this as its only implementation, and a claim of correct rounding.
Operator done_by(const std::string& name, const std::function<double(double)>& function, double ulps = 0) {
  Operator op = named(name);
  op.implementations = {
      {"planted",
       [=](auto inputs, auto results) { std::ranges::transform(inputs, results.begin(), function); }, ulps}};
  return op;
}

std::vector<Kind> undocumented(const Trial& trial) {
  std::vector<Kind> kinds;
  for (const Finding& finding : trial.findings) {
    if (!finding.example.verdict.documented) kinds.push_back(finding.example.verdict.kind);
  }
  return kinds;
}

TEST(Numerics, ClassesTheThreePublishedExamples) {
  const auto finding_from = [](const std::string& name, double start) {
    return run_lab({.operators = {name}, .inputs = 1, .runs = 1, .start = start, .device = Device::cpu})
        .trials.front()
        .findings.at(0);
  };
  const Finding overflow = finding_from("coshf", 36864);
  EXPECT_EQ(overflow.example.verdict, (Verdict{Kind::overflow, true}));
  EXPECT_NEAR(overflow.onset.value_or(0), std::acosh(double{FLT_MAX}), 1e-4);
  const Finding underflow = finding_from("erfcf", 6.7076092e7);
  EXPECT_EQ(underflow.example.verdict, (Verdict{Kind::underflow, true}));
  const auto first_zero = static_cast<float>(underflow.onset.value_or(0));
  EXPECT_EQ(std::erfc(first_zero), 0);
  EXPECT_GT(std::erfc(std::nextafter(first_zero, 0.0F)), 0);
  const Finding cast = finding_from("__float2int_rd", 1.10125645824e11);
  EXPECT_EQ(cast.example.verdict, (Verdict{Kind::casting, true}));
  EXPECT_EQ(cast.example.result, 2147483647);
  EXPECT_EQ(cast.onset, 0x1p31);
}

TEST(Numerics, FindsEachKindByItself) {
  for (const auto& [name, kind] :
       {std::pair{"coshf", Kind::overflow}, {"erfcf", Kind::underflow}, {"__float2int_rd", Kind::casting}}) {
    const Trial trial = test_operator(named(name), {}).front();
    EXPECT_TRUE(std::ranges::any_of(trial.findings, [kind = kind](const Finding& one) {
      return one.example.verdict.kind == kind;
    })) << name;
  }
}

TEST(Numerics, CatchesAWrongFunctionOfEachClass) {
  const auto single = [](double x) { return static_cast<float>(x); };
  const std::vector<std::pair<Operator, Kind>> planted{
      {done_by(
           "asinhf", [&](double x) { return std::asinh(std::copysign(std::sqrt(single(x * x)), single(x))); },
           4),
       Kind::overflow},
      {done_by(
           "sinhf", [&](double x) { return (std::exp(single(x)) - std::exp(single(-x))) / 2; }, 4),
       Kind::underflow},
      {done_by(
           "cbrtf", [&](double x) { return std::pow(single(x), 1 / 3.0F); }, 4),
       Kind::special_value},
      {done_by("sqrtf", [&](double x) { return std::nextafter(std::sqrt(single(x)), 0.0F); }),
       Kind::rounding},
      {done_by("__float2int_rd", [](double x) { return std::clamp(std::trunc(x), -0x1p31, 0x1p31 - 1); }),
       Kind::casting},
      {done_by("atan", [&](double x) { return std::atan(single(x)); }, 2), Kind::data_type}};
  for (const auto& [op, kind] : planted)
    EXPECT_THAT(undocumented(test_operator(op, {}).front()), Contains(kind)) << op.name;
}

TEST(Numerics, FindsNothingInCorrectlyRoundedFunctions) {
  for (const Operator& op : {done_by("sqrtf", [](double x) { return std::sqrt(static_cast<float>(x)); }),
                             done_by("sqrt", [](double x) { return std::sqrt(x); }),
                             done_by("floorf", [](double x) { return std::floor(x); })}) {
    const Trial trial = test_operator(op, {.inputs = 3000}).front();
    EXPECT_THAT(trial.findings, testing::IsEmpty()) << op.name;
    EXPECT_LE(trial.largest_ulps(), 0.5);
  }
}

TEST(Numerics, TheExhaustiveTestFindsOneWrongInputAmongMillions) {
  constexpr float kOdd = 1.2345F;
  const Operator op = done_by("sqrtf", [](double x) {
    const float root = std::sqrt(static_cast<float>(x));
    return x == kOdd ? std::nextafter(root, 2.0F) : root;
  });
  const Trial trial =
      test_exhaustively(op, op.implementations.front(), 2, {}, std::bit_cast<std::uint32_t>(1.0F),
                        std::bit_cast<std::uint32_t>(1.5F));
  EXPECT_EQ(trial.inputs, 1 << 22);
  ASSERT_EQ(trial.findings.size(), 1);
  EXPECT_EQ(trial.findings[0].inputs, 1);
  EXPECT_EQ(trial.findings[0].example.input, kOdd);
}

TEST(Numerics, EachMutatorKeepsToItsField) {
  constexpr std::uint32_t kExponent = 0x7F800000;
  constexpr std::uint32_t kMantissa = 0x007FFFFF;
  constexpr std::array<std::uint32_t, kMutators> kFields{1U << 31,  kExponent, kMantissa, kExponent,
                                                         kMantissa, kExponent, kMantissa, ~0U};
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test repeats.
  for (int which = 0; which < kMutators; ++which) {
    std::uint32_t changed = 0;
    for (int round = 0; round < 2000; ++round) {
      const auto result = static_cast<float>(mutated(5.0, false, static_cast<Mutator>(which), random));
      changed |= std::bit_cast<std::uint32_t>(result) ^ std::bit_cast<std::uint32_t>(5.0F);
    }
    EXPECT_NE(changed, 0) << which;
    EXPECT_EQ(changed & ~kFields.at(which), 0) << which;
  }
  for (const Operator& op : all_operators(false)) {
    for (const double x : mutated_inputs(op.domain, op.in_double, op.start(), 200, random))
      ASSERT_TRUE(op.domain.contains(x)) << op.name << x;
  }
}

TEST(Numerics, OurKernelsRaiseNoFalseAlarmWithinTheCalibratedRange) {
  const std::vector<KernelCheck> checks = check_kernels(200, 7, Device::automatic, {});
  EXPECT_GE(checks.size(), 5);
  for (const KernelCheck& check : checks) {
    EXPECT_GT(check.in_range, 50);
    EXPECT_EQ(check.false_alarms_in_range, 0);
    EXPECT_EQ(check.spoiled, 0);
    EXPECT_THAT(check.smallest_detected, testing::AllOf(testing::Gt(0), testing::Lt(0.01)));
  }
}

TEST(Numerics, ReproducersCompileAndPrintTheFinding) {
  const test::Scratch scratch;
  const LabReport report = run_lab({.operators = {"coshf", "erfc", "__float2ull_rn"}, .device = Device::cpu});
  int compiled = 0;
  for (const Listed& listed : findings_of(report)) {
    const Reproducer reproducer = reproducer_of(report, listed);
    if (!reproducer.file_name.ends_with(".c")) continue;
    scratch.write("main.c", reproducer.text);
    const test::Outcome outcome =
        test::run_shell("cd " + shell_word(scratch.path()) + " && cc -Wall -Werror main.c -lm && ./a.out");
    EXPECT_EQ(outcome.err, "") << reproducer.text;
    EXPECT_THAT(outcome.out, HasSubstr(fmt::format(") = {:.17g},", listed.finding->example.result)))
        << reproducer.text;
    ++compiled;
  }
  EXPECT_GE(compiled, 3);
}

TEST(Numerics, CudaReproducersCompile) {
  if (test::run_shell("command -v nvcc").status != 0) GTEST_SKIP() << "There is no nvcc.";
  const test::Scratch scratch;
  const std::vector<Operator> all = all_operators(true);
  const Operator& op = *std::ranges::find(all, "__float2int_rd", &Operator::name);
  const Trial trial{.implementation = op.implementations.size() - 1};
  const Finding finding{{1e11, 0x1p31 - 1, {1e11}, {Kind::casting, true}}};
  const Reproducer reproducer = reproducer_of({{op}}, {&trial, &finding});
  ASSERT_THAT(reproducer.file_name, testing::EndsWith(".cu"));
  const std::string source = scratch.write("main.cu", reproducer.text);
  EXPECT_EQ(test::run_shell("nvcc -c -o /dev/null " + shell_word(source)).status, 0) << reproducer.text;
}

}  // namespace
}  // namespace abft::numerics
