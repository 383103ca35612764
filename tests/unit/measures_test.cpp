#include <gmock/gmock.h>

#include "engine/measures/sums.h"

namespace abft::test {
namespace {

Scores scores_of(std::initializer_list<std::pair<int, int>> counts) {
  Scores scores;
  for (const auto& [score, count] : counts) {
    for (int sample = 0; sample < count; ++sample) scores.add(score);
  }
  return scores;
}

// Newcombe (1998), "Two-sided confidence intervals for the single proportion", method 3.
TEST(Intervals, WilsonMatchesPublishedExamples) {
  const Estimate some = proportion(scores_of({{1, 81}, {0, 263 - 81}}), 1);
  EXPECT_NEAR(some.low, 0.2553, 5e-5);
  EXPECT_NEAR(some.high, 0.3662, 5e-5);
  EXPECT_NEAR(proportion(scores_of({{0, 20}}), 1).high, 0.1611, 5e-5);
}

TEST(Intervals, TrialsThatRepeatEachOtherNarrowNothing) {
  EXPECT_NEAR(proportion(scores_of({{50, 60}, {0, 40}}), 50).low,
              proportion(scores_of({{1, 60}, {0, 40}}), 1).low, 1e-12);
}

TEST(Overhead, FollowsTheTableOfOperations) {
  const GemmShape shape = GemmShape::plain(17, 5, 33);
  const Tally one_tile_searched{.checked = 1, .tiles_tested = 6, .lines_located = 32, .cells_located = 256};
  const Cost cost = cost_of(one_tile_searched, shape, 1);
  EXPECT_EQ(cost.detection.total(), 5 * 33 + 17 * 33 + 2 * 5);
  EXPECT_EQ(cost.detection.multiplications, 5);
  EXPECT_EQ(cost.recovery.total(), 6 * 2 * 5 + 2 * 5 * 32 + 2 * 256);
  EXPECT_EQ(cost_of({.recomputed = 3, .range_tested = 1}, shape, 1).extra().total(), 17 * 33 + 3 * 2 * 5);
  EXPECT_EQ(cost_of({.voted = 1, .reruns = 2}, shape, 1).extra().total(), 2 * cost.gemm_operations + 17 * 33);
  EXPECT_EQ(cost.gemm_operations, 2 * 17 * 5 * 33);
  EXPECT_EQ(cost_of(one_tile_searched, GemmShape::plain(17, 5, 33, 1, false), 1).detection.total(),
            cost.detection.total() + 17 * 5);
}

}  // namespace
}  // namespace abft::test
