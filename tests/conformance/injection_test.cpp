#include <gmock/gmock.h>

#include "tests/conformance/reference.h"

namespace abft::test {
namespace {

constexpr NumberFormat kFp32;
constexpr NumberFormat kQ8 = NumberFormat::fixed(8, 8);

FaultSettings flips_per_gemm(double flips, const GemmShape& shape, NumberFormat format, std::uint64_t seed) {
  return {flips / static_cast<double>(places_per_gemm(shape, format)), format, seed, 7};
}

TEST(Comparator, LetsNoNanPassForANumber) {
  EXPECT_FALSE(matches(NAN, 1, INFINITY));
  EXPECT_FALSE(matches(1, NAN, INFINITY));
  EXPECT_TRUE(matches(NAN, INFINITY, 0));
}

TEST_P(Conformance, InjectsAsTheOperationByOperationReferenceDoes) {
  int changed = 0;
  for (unsigned seed = 0; seed < 120; ++seed) {
    std::mt19937 random(seed);
    Problem problem = make(seed < 2 ? Problem::Form{GemmShape::plain(1, 1, 1)} : random_form(random), seed);
    problem.batch.first_image = seed;
    const GemmShape& shape = problem.form.shape;
    const bool fixed = seed % 2 == 0;
    // Fixed point stays exact, so there several flips may pile up in each element.
    const FaultSettings faults = flips_per_gemm(std::max(1.0, (fixed ? 3 : 0.03) * shape.m * shape.n()),
                                                shape, fixed ? kQ8 : kFp32, seed);
    const std::pmr::vector<float> clean = problem.outputs;
    const Count flips = run(problem, faults).tally.flips;
    changed += clean != problem.outputs ? 1 : 0;
    Count expected_total = 0;
    for (Index gemm = 0; gemm < problem.batch.size(); ++gemm) {
      const Injected expected = inject_operation_by_operation(problem, gemm, faults);
      expected_total += expected.flips;
      for (int row = 0; row < shape.m; ++row) {
        for (int column = 0; column < shape.n(); ++column) {
          ASSERT_TRUE(matches(problem.y(gemm, row, column), expected.y[row][column],
                              fixed ? 0 : 1e-5 * expected.largest[row][column]))
              << "seed " << seed << ", GEMM " << gemm << ", element " << row << ',' << column;
        }
      }
    }
    EXPECT_EQ(flips, expected_total);
  }
  EXPECT_GT(changed, 110);
}

TEST_P(Conformance, ReachesTheLastElementPastTwoToThe32ExposedBits) {
  const GemmShape shape = GemmShape::plain(32, 70'000, 32);
  ASSERT_GT(places_per_gemm(shape, kFp32), Count{1} << 32);
  const Problem problem = make({shape});
  FaultSettings faults = flips_per_gemm(1, shape, kFp32, 0);
  const Count last_element = places_per_gemm(shape, kFp32) - places_per_element(shape, kFp32);
  const auto flips_last_exponent = [&] {
    const FaultStream stream(faults, shape, 0, 0);
    return stream.count() == 1 && stream.place(0) >= last_element && stream.place(0) % 64 == 32 + 25;
  };
  while (!flips_last_exponent()) ++faults.seed;
  const std::pmr::vector<float> clean = problem.outputs;
  run(problem, faults);
  EXPECT_NE(problem.outputs.back(), clean.back());
  EXPECT_TRUE(std::equal(clean.begin(), clean.end() - 1, problem.outputs.begin()));
}

// The README of xuexinghua/Operation-level-FI gives these errors, for an injector that makes 1.5 times our
// flips.
TEST_P(Conformance, MatchesThePublishedErrorOfAFixedPointConvolution) {
  const Axis side = Axis::of(32, 3, 1, 1);
  Problem problem = make({.shape = {64, 64, side, side}, .values = Problem::Values::normal});
  const std::pmr::vector<float> clean = problem.outputs;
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
  constexpr int kImages = 4000;
  for (const double mean : {0.05, 3.0, 499.0, 501.0, 1e6}) {
    double sum = 0;
    double squares = 0;
    for (int image = 0; image < kImages; ++image) {
      const double excess =
          static_cast<double>(FaultStream(flips_per_gemm(mean, shape, kFp32, 1), shape, image, 0).count()) -
          mean;
      sum += excess;
      squares += excess * excess;
    }
    EXPECT_NEAR(sum / kImages, 0, 4 * std::sqrt(mean / kImages));
    EXPECT_NEAR(squares / kImages, mean, 4 * std::sqrt((mean + 2 * mean * mean) / kImages));
  }
}

TEST(FaultStream, SpreadsEvenlyOverBitsOperationsAndElements) {
  const GemmShape shape = GemmShape::plain(4096, 4096, 4096);
  const FaultStream stream(flips_per_gemm(1, shape, kFp32, 1), shape, 0, 0);
  std::array<double, 64> by_bit{};  // A product's 32, then a sum's.
  std::array<double, 64> by_region{};
  for (Count flip = 0; flip < 64'000; ++flip) {
    ++by_bit.at(stream.place(flip) % 64);
    ++by_region.at(stream.place(flip) / (places_per_gemm(shape, kFp32) / 64));
  }
  EXPECT_THAT(by_bit, testing::Each(testing::DoubleNear(1000, 4 * std::sqrt(1000))));
  EXPECT_THAT(by_region, testing::Each(testing::DoubleNear(1000, 4 * std::sqrt(1000))));
}

TEST(FaultStream, ALowerBerTakesASubsetOfTheSameFaults) {
  const GemmShape shape = GemmShape::plain(64, 64, 64);
  for (int image = 0; image < 200; ++image) {
    Count fewer = 0;
    for (double mean = 0.1; mean < 2000; mean *= 1.05) {  // NOLINT(bugprone-float-loop-counter)
      const FaultStream stream(flips_per_gemm(mean, shape, kFp32, 1), shape, image, 0);
      ASSERT_GE(stream.count(), std::exchange(fewer, stream.count()));
      ASSERT_EQ(stream.place(3), FaultStream(flips_per_gemm(1, shape, kFp32, 1), shape, image, 0).place(3));
    }
  }
}

TEST(FaultStream, EveryPartOfTheKeyChangesIt) {
  const GemmShape shape = GemmShape::plain(64, 64, 64);
  const auto first = [&](std::uint64_t seed, std::uint64_t layer, std::uint32_t trial, Index image,
                         int gemm) {
    return FaultStream({1e-6, kFp32, seed, layer, trial}, shape, image, gemm).place(0);
  };
  const std::set places{first(0, 0, 0, 0, 0), first(1, 0, 0, 0, 0), first(0, 1, 0, 0, 0),
                        first(0, 0, 1, 0, 0), first(0, 0, 0, 1, 0), first(0, 0, 0, 0, 1)};
  EXPECT_EQ(places.size(), 6);
}

}  // namespace
}  // namespace abft::test
