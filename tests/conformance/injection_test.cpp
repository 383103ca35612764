#include <gmock/gmock.h>

#include "tests/conformance/reference.h"

namespace abft::test {
namespace {

constexpr NumberFormat kFp32;

FaultSettings flips_per_gemm(double flips, const GemmShape& shape, NumberFormat format, std::uint64_t seed) {
  return with_flips_per_gemm(flips, shape, {0, format, seed, 7});
}

TEST(Comparator, LetsNoNanPassForANumber) {
  EXPECT_FALSE(matches(NAN, 1, INFINITY));
  EXPECT_FALSE(matches(1, NAN, INFINITY));
  EXPECT_TRUE(matches(NAN, INFINITY, 0));
}

TEST_P(Conformance, InjectsAsTheOperationByOperationReferenceDoes) {
  std::map<FaultSite, int> changed;
  for (unsigned seed = 0; seed < kFaultModels; ++seed) {
    std::mt19937 random(seed);
    FaultSettings faults = random_faults(seed);
    Problem::Form form = seed < 6 ? Problem::Form{GemmShape::plain(1, 1, 1)} : random_form(random, 2);
    form.shape.fixed_weight |= faults.model.site == site_named("weights") && seed % 7 != 0;
    Problem problem = make(form, seed);
    problem.batch.first_sample = seed;
    const GemmShape& shape = problem.form.shape;
    // Fixed point stays exact, so there several faults may pile up in each element.
    const bool exact =
        (faults.format.is_quantised() || faults.format.is_fixed_point()) && faults.model.site.is_transient;
    faults = with_flips_per_gemm(
        !faults.model.site.is_transient ? 12 : 2 + (exact ? 3 : 0.02) * shape.m * shape.n(), shape, faults);
    std::vector<Injected> expected(problem.batch.size());
    for (Index gemm = 0; gemm < problem.batch.size(); ++gemm)
      expected[gemm] = inject_operation_by_operation(problem, gemm, faults);
    const std::vector<float> clean = problem.outputs;
    Count flips = run(problem, faults).tally.flips;
    changed[faults.model.site] += clean != problem.outputs ? 1 : 0;
    for (Index gemm = 0; gemm < problem.batch.size(); ++gemm) {
      flips -= expected[gemm].flips;
      for (int row = 0; row < shape.m; ++row) {
        for (int column = 0; column < shape.n(); ++column) {
          ASSERT_TRUE(matches(problem.y(gemm, row, column), static_cast<float>(expected[gemm].y[row][column]),
                              exact ? 0 : 1e-5 * expected[gemm].largest[row][column]))
              << "seed " << seed << ", GEMM " << gemm << ", element " << row << ',' << column;
        }
      }
    }
    EXPECT_EQ(flips, 0) << "seed " << seed;
  }
  for (const auto& [site, count] : changed) EXPECT_GT(count, 64);  // Of 96. Some words lack the chosen bits.
}

TEST_P(Conformance, PutsOneFaultInEachImageOnTheChosenBit) {
  const Problem problem = make({.shape = GemmShape::plain(5, 7, 3, 4), .samples = 400});
  const std::vector<float> clean = problem.outputs;
  EXPECT_EQ(run(problem, {.format = kQ8, .model = {.bits = {1U << 9}}, .one_per_sample = true}).tally.flips,
            400);
  std::map<Index, int> by_image;
  std::array<int, 4> by_gemm{};
  for (std::size_t index = 0; index < clean.size(); ++index) {
    if (problem.outputs[index] == clean[index]) continue;
    EXPECT_EQ(std::fabs(problem.outputs[index] - clean[index]), 2);
    ++by_image[static_cast<Index>(index / 60)];
    ++by_gemm.at(index % 20 / 5);
  }
  EXPECT_EQ(by_image.size(), 400);
  EXPECT_THAT(by_gemm, testing::Each(testing::AllOf(testing::Gt(65), testing::Lt(135))));
}

TEST_P(Conformance, AFaultThatMakesAValueTinyGivesTheFlippedValue) {
  // With K = 1, the one running sum is the output, and with W = 1 so is the input.
  for (const FaultSite site : {site_named("outputs"), site_named("sums"), site_named("inputs")}) {
    Problem problem = make({GemmShape::plain(1, 1, 3000)});
    std::ranges::fill(problem.weights, 1);
    std::ranges::fill(problem.inputs, 1.5);
    problem.multiply();
    run(problem, {.ber = 0.02, .model = {.site = site, .bits = {1U << 29}}});
    EXPECT_THAT(problem.outputs, testing::Each(testing::AnyOf(1.5F, 0x1.8p-64F)));
    EXPECT_GT(std::ranges::count(problem.outputs, 0x1.8p-64F), 30);
  }
}

TEST_P(Conformance, AFaultInAnInt8InputHitsItsCodeAndNotItsValue) {
  Problem problem = make({GemmShape::plain(1, 1, 3000)});
  std::ranges::fill(problem.inputs, 3);
  // With the zero point −128, the value 3 has the code −125, and its sign bit turns that into 3.
  run(problem, {.ber = 0.01,
                .format = format_named("int8"),
                .model = {.site = site_named("inputs"), .bits = {1U << 7}},
                .scales = {.input_zero_point = -128}});
  EXPECT_THAT(problem.inputs, testing::Each(testing::AnyOf(3, 131)));
  EXPECT_GT(std::ranges::count(problem.inputs, 131), 10);
}

TEST_P(Conformance, RoundsOperandsToTheNearestOfEachFormat) {
  std::vector<float> values{0,         65504,     65519.996F, 65520,    0x1p-25F, 0x1.8p-24F, 0x1.002p0F,
                            0x1.01p0F, 0x1.03p0F, 3.4e38F,    INFINITY, NAN,      0.1875F};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests have to repeat.
  while (values.size() < 50'000)
    values.push_back(
        std::ldexp(static_cast<float>(random() % (1 << 13)) - 4096, static_cast<int>(random() % 50) - 40));
  const auto with_digits = [](float value, int digits, double (*to_whole)(double)) {
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    return static_cast<float>(std::ldexp(to_whole(std::ldexp(fraction, digits)), exponent - digits));
  };
  const std::map<NumberFormat, std::function<float(float)>> expected{
      {format_named("bf16"), [&](float value) { return with_digits(value, 8, std::nearbyint); }},
      {format_named("tf32"), [&](float value) { return with_digits(value, 11, std::round); }},
      {format_named("fp16"), [](float value) { return static_cast<float>(static_cast<_Float16>(value)); }},
      {format_named("fp8-e4m3"),
       [&](float value) {
         return std::abs(value) < 0x1p-6F
                    ? std::nearbyint(value * 512) / 512
                    : std::clamp(with_digits(value, 4, std::nearbyint), -448.0F, 448.0F);
       }},
      {format_named("fp8-e5m2"),
       [&](float value) {
         return std::abs(value) < 0x1p-14F
                    ? std::nearbyint(value * 65536) / 65536
                    : std::clamp(with_digits(value, 3, std::nearbyint), -57344.0F, 57344.0F);
       }},
      {format_named("int8"), [](float value) {
         return std::isnan(value) ? 0 : std::clamp(std::nearbyint(8 * value), -128.0F, 127.0F) / 8;
       }}};
  for (const auto& [format, nearest] : expected) {
    const std::vector<float> found = round(values, format.operand(3));
    for (std::size_t index = 0; index < values.size(); ++index)
      ASSERT_TRUE(matches(found[index], nearest(values[index]), 0))
          << values[index] << " in " << format.bits << " bits";
  }
}

TEST_P(Conformance, ReachesTheLastElementPastTwoToThe32ExposedBits) {
  const GemmShape shape = GemmShape::plain(32, 70'000, 32);
  ASSERT_GT(exposure_of(shape, {}).places(), Count{1} << 32);
  const Problem problem = make({shape});
  FaultSettings faults = flips_per_gemm(1, shape, kFp32, 0);
  const Count last_element = exposure_of(shape, {}).places() - exposure_of(shape, {}).per_unit();
  const auto flips_last_exponent = [&] {
    const FaultStream stream(faults, 0, 0);
    return stream.count(exposure_of(shape, {})) == 1 &&
           stream.place(exposure_of(shape, {}), 0) >= last_element &&
           stream.place(exposure_of(shape, {}), 0) % 64 == 32 + 25;
  };
  while (!flips_last_exponent()) ++faults.seed;
  const std::vector<float> clean = problem.outputs;
  run(problem, faults);
  EXPECT_NE(problem.outputs.back(), clean.back());
  EXPECT_TRUE(std::equal(clean.begin(), clean.end() - 1, problem.outputs.begin()));
}

// The README of xuexinghua/Operation-level-FI gives these errors, for an injector that makes 1.5 times our
// flips.
TEST_P(Conformance, MatchesThePublishedErrorOfAFixedPointConvolution) {
  const Axis side = Axis::of(32, 3, 1, 1);
  Problem problem = make({.shape = {64, 64, side, side}, .values = Problem::Values::normal});
  const std::vector<float> clean = problem.outputs;
  for (const auto& [ber, published] : {std::pair{1.5e-6, 5.98}, std::pair{1.5e-5, 19.40}}) {
    double mean = 0;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      std::ranges::copy(clean, problem.outputs.begin());
      run(problem, {ber, kQ8, seed});
      double squares = 0;
      for (std::size_t index = 0; index < clean.size(); ++index)
        squares += std::pow(problem.outputs[index] - clean[index], 2);
      mean += std::sqrt(squares / static_cast<double>(clean.size())) / 20;
    }
    RecordProperty("rmse_for_" + std::to_string(published), std::to_string(mean));
    EXPECT_NEAR(mean, published, 0.1 * published);
  }
}

TEST(FaultStream, CountsArePoissonAtEveryScale) {
  const GemmShape shape = GemmShape::plain(4096, 4096, 4096);
  constexpr int kSamples = 4000;
  for (const double mean : {0.05, 3.0, 499.0, 501.0, 1e6}) {
    double sum = 0;
    double squares = 0;
    for (int sample = 0; sample < kSamples; ++sample) {
      const double excess =
          static_cast<double>(
              FaultStream(flips_per_gemm(mean, shape, kFp32, 1), sample, 0).count(exposure_of(shape, {}))) -
          mean;
      sum += excess;
      squares += excess * excess;
    }
    EXPECT_NEAR(sum / kSamples, 0, 4 * std::sqrt(mean / kSamples));
    EXPECT_NEAR(squares / kSamples, mean, 4 * std::sqrt((mean + 2 * mean * mean) / kSamples));
  }
}

TEST(FaultStream, SpreadsEvenlyOverBitsOperationsAndElements) {
  const GemmShape shape = GemmShape::plain(4096, 4096, 4096);
  const FaultStream stream(flips_per_gemm(1, shape, kFp32, 1), 0, 0);
  std::array<double, 64> by_bit{};  // A product's 32, then a sum's.
  std::array<double, 64> by_region{};
  for (Count flip = 0; flip < 64'000; ++flip) {
    ++by_bit.at(stream.place(exposure_of(shape, {}), flip) % 64);
    ++by_region.at(stream.place(exposure_of(shape, {}), flip) / (exposure_of(shape, {}).places() / 64));
  }
  EXPECT_THAT(by_bit, testing::Each(testing::DoubleNear(1000, 4 * std::sqrt(1000))));
  EXPECT_THAT(by_region, testing::Each(testing::DoubleNear(1000, 4 * std::sqrt(1000))));
}

TEST(FaultStream, ALowerBerTakesASubsetOfTheSameFaults) {
  const GemmShape shape = GemmShape::plain(64, 64, 64);
  for (int sample = 0; sample < 200; ++sample) {
    Count fewer = 0;
    for (double mean = 0.1; mean < 2000; mean *= 1.05) {  // NOLINT(bugprone-float-loop-counter)
      const FaultStream stream(flips_per_gemm(mean, shape, kFp32, 1), sample, 0);
      ASSERT_GE(stream.count(exposure_of(shape, {})),
                std::exchange(fewer, stream.count(exposure_of(shape, {}))));
      ASSERT_EQ(stream.place(exposure_of(shape, {}), 3),
                FaultStream(flips_per_gemm(1, shape, kFp32, 1), sample, 0).place(exposure_of(shape, {}), 3));
    }
  }
}

TEST(FaultStream, EveryPartOfTheKeyChangesIt) {
  const GemmShape shape = GemmShape::plain(64, 64, 64);
  const auto first = [&](std::uint64_t seed, std::uint64_t layer, std::uint32_t trial, Index sample,
                         int gemm) {
    return FaultStream({1e-6, kFp32, seed, layer, trial}, sample, gemm).place(exposure_of(shape, {}), 0);
  };
  const std::set places{first(0, 0, 0, 0, 0), first(1, 0, 0, 0, 0), first(0, 1, 0, 0, 0),
                        first(0, 0, 1, 0, 0), first(0, 0, 0, 1, 0), first(0, 0, 0, 0, 1)};
  EXPECT_EQ(places.size(), 6);
}

}  // namespace
}  // namespace abft::test
