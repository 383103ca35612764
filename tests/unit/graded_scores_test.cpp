// The intervals of a language model's measures, against known distributions of windows.
#include <gmock/gmock.h>

#include <random>

#include "engine/measures/statistics.h"

namespace abft {
namespace {

constexpr double kSteps = 1 << 24;

template <class Draw>
double coverage_of(Estimate (*estimate)(const Scores&, double), int windows, double truth, Draw draw) {
  constexpr int kRuns = 2000;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  int covered = 0;
  for (int run = 0; run < kRuns; ++run) {
    Scores scores;
    for (int window = 0; window < windows; ++window) scores.add(std::llround(draw(random) * kSteps));
    const Estimate found = estimate(scores, kSteps);
    covered += found.low <= truth && truth <= found.high ? 1 : 0;
  }
  return static_cast<double>(covered) / kRuns;
}

TEST(GradedScores, AMeanLossIsCoveredFromFewWindows) {
  EXPECT_NEAR(coverage_of(graded_mean, 4, 3.8, std::normal_distribution(3.8, 0.3)), 0.95, 0.015);
}

TEST(GradedScores, AShareIsCoveredByItsWindowsAndNotItsPositions) {
  const double coverage = coverage_of(graded_proportion, 16, 0.3, std::uniform_real_distribution(0.1, 0.5));
  EXPECT_THAT(coverage, testing::AllOf(testing::Gt(0.93), testing::Lt(0.98)));
}

// One window in twenty loses a hundred times as much as the others.
TEST(GradedScores, ASkewedRiseIsCoveredWhereStudentsIntervalFails) {
  const auto skewed = [](std::mt19937_64& random) {
    return std::exponential_distribution(random() % 20 == 0 ? 1.0 : 100.0)(random);
  };
  constexpr double kMean = 0.05 + 0.95 * 0.01;
  EXPECT_GT(coverage_of(graded_difference, 200, kMean, skewed), 0.93);
  EXPECT_LT(coverage_of(graded_mean, 200, kMean, skewed), 0.9);
}

TEST(GradedScores, OneWindowGivesNoInterval) {
  Scores one;
  one.add(5);
  for (const auto estimate : {graded_mean, graded_difference, graded_proportion})
    EXPECT_FALSE(estimate(one, 10).has_interval());
}

}  // namespace
}  // namespace abft
