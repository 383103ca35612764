// The methods beyond the paper's, and what checksums make of other faults.
#include "kernels/common/guard.h"

#include <algorithm>

#include "kernels/common/protect.h"
#include "tests/conformance/reference.h"

namespace abft::test {
namespace {

const Problem::Form kForm{GemmShape::plain(17, 40, 33)};

Protection guarded(int block, double threshold) {
  return {.checksums = true,
          .block = block,
          .uncorrectable = Uncorrectable::recompute,
          .gemm_threshold = threshold,
          .tile_threshold = threshold,
          .line_threshold = threshold,
          .guided = true};
}

Protection range_test(float edge, Uncorrectable action) {
  return {.uncorrectable = action, .range = {true, -edge, edge}};
}

TEST_P(Conformance, TheFirstColumnHasAWiderRange) {
  const Problem problem = make(kForm);
  for (const int column : {0, 1}) {
    problem.y(0, 2, column) = 5e3;
    problem.y(0, 3, column) = -5e4;
  }
  Protection protection = range_test(1e3, Uncorrectable::clamp);
  protection.first_column_reach = 10;
  EXPECT_EQ(run(problem, {}, protection).tally.clamped, 3);
  EXPECT_EQ((std::array{problem.y(0, 2, 0), problem.y(0, 3, 0), problem.y(0, 2, 1), problem.y(0, 3, 1)}),
            (std::array{5e3F, -1e4F, 1e3F, -1e3F}));
}

TEST_P(Conformance, AZeroedValueBecomesTheBlank) {
  for (const Uncorrectable action : {Uncorrectable::zero, Uncorrectable::clamp}) {
    const Problem problem = make(kForm);
    problem.y(0, 2, 1) = NAN;
    problem.y(0, 3, 1) = 5e4;
    Protection protection = range_test(1e3, action);
    protection.blank = -700;
    run(problem, {}, protection);
    EXPECT_EQ(problem.y(0, 2, 1), -700);
    EXPECT_EQ(problem.y(0, 3, 1), action == Uncorrectable::zero ? -700 : 1e3);
  }
}

TEST(GuidedSearch, ItsWorkIsBoundedInAnyTile) {
  EXPECT_EQ(most_search_steps(32), 8 * 32);
  EXPECT_EQ(most_search_steps(4096), 8 * 4096);
  for (const int lines : {4097, 50'513, 1 << 26}) {
    EXPECT_GT(most_search_steps(lines), 0);
    EXPECT_LE(Index{most_search_steps(lines)} * lines, 1 << 27);
  }
}

TEST_P(Conformance, VotesForTheMedianOfThreeRuns) {
  Tally all;
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    const Problem problem = make(random_form(random, 2), seed);
    const GemmShape& shape = problem.form.shape;
    const FaultSettings faults =
        with_flips_per_gemm(0.5 * shape.m * shape.n(), shape, random_faults(seed % 4 * 6 + 4 + seed / 4 % 2));
    all += run(problem, faults, {.runs = 3}).tally;
    for (Index gemm = 0; gemm < problem.batch.size(); ++gemm) {
      std::array<Injected, 3> runs;
      for (std::uint32_t one = 0; one < 3; ++one)
        runs.at(one) = inject_operation_by_operation(problem, gemm, faults, one);
      all.flips -= runs[0].flips;
      all.extra_flips -= runs[1].flips + runs[2].flips;
      --all.voted;
      all.reruns -= 2;
      for (int element = 0; element < shape.m * shape.n(); ++element) {
        const auto [row, column] = std::div(element, shape.n());
        std::array values{runs[0].y[row][column], runs[1].y[row][column], runs[2].y[row][column]};
        std::ranges::sort(values);
        ASSERT_EQ(problem.y(gemm, row, column), static_cast<float>(values[1])) << "seed " << seed;
      }
    }
  }
  EXPECT_GT(all.corrected, 1000);
  EXPECT_EQ(all, Tally{.corrected = all.corrected});
}

TEST_P(Conformance, RunsAThirdTimeOnlyWhereTwoRunsDiffer) {
  Count all_thirds = 0;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Problem problem = make(kForm, seed);
    const FaultSettings faults =
        with_flips_per_gemm(0.5 * 17 * 33, kForm.shape, random_faults(seed % 4 * 6 + 4 + seed / 4));
    Matrix expected = inject_operation_by_operation(problem, 0, faults).y;
    const Matrix second = inject_operation_by_operation(problem, 0, faults, 1).y;
    Count thirds = 0;
    for (int element = 0; element < 17 * 33; ++element) {
      const auto [row, column] = std::div(element, 33);
      std::array values{static_cast<float>(expected[row][column]), static_cast<float>(second[row][column]),
                        0.0F};
      expected[row][column] = values[0];
      if (values[0] == values[1]) continue;
      values[2] = static_cast<float>(recompute_operation_by_operation(problem, 0, row, column, faults, 0));
      std::ranges::sort(values);
      expected[row][column] = values[1];
      ++thirds;
    }
    const Tally tally = run(problem, faults, {.runs = 2}).tally;
    EXPECT_EQ(tally.recomputed, thirds);
    EXPECT_EQ(tally.reruns, 1);
    EXPECT_EQ(outputs_of(problem, 0), expected) << "seed " << seed;
    all_thirds += thirds;
  }
  EXPECT_GT(all_thirds, 1000);
}

TEST_P(Conformance, ZeroesExactlyWhatIsOutOfRange) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    Problem problem = make(random_form(random), seed);
    problem.outputs[random() % problem.outputs.size()] = NAN;
    std::vector<float> expected = problem.outputs;
    const auto outside = [](float value) { return !(std::fabs(value) <= 9); };
    const auto count = static_cast<Count>(std::ranges::count_if(expected, outside));
    std::ranges::replace_if(expected, outside, 0);
    const Tally tally{
        .zeroed = count, .out_of_range = count, .range_tested = static_cast<Count>(problem.batch.size())};
    EXPECT_EQ(run(problem, {}, range_test(9, Uncorrectable::zero)).tally, tally);
    EXPECT_EQ(problem.outputs, expected);
  }
}

TEST_P(Conformance, ClampsWhatIsOutOfRange) {
  Problem problem = make(kForm);
  problem.outputs[1] = -INFINITY;
  problem.outputs[2] = 1e30F;
  std::vector<float> expected = problem.outputs;
  const auto outside = std::ranges::count_if(expected, [](float value) { return std::fabs(value) > 9; });
  for (float& value : expected) value = std::clamp(value, -9.0F, 9.0F);
  const auto inside = std::ranges::find_if(expected, [](float value) { return std::fabs(value) < 9; });
  problem.outputs[inside - expected.begin()] = NAN;
  *inside = 0;
  EXPECT_EQ(run(problem, {}, range_test(9, Uncorrectable::clamp)).tally.clamped, outside + 1);
  EXPECT_EQ(problem.outputs, expected);
}

TEST_P(Conformance, ClampsOnlyThoseSuspectsOfATileThatAreOutOfRange) {
  const Problem problem = make(kForm);
  std::vector<float> expected = problem.outputs;
  for (const auto& [line, error] : {std::pair{2, 1e30F}, std::pair{5, -1e20F}}) {
    problem.y(0, line, line) = error;
    expected[&problem.y(0, line, line) - problem.outputs.data()] = std::copysign(500.0F, error);
  }
  const Protection clamping{
      .checksums = true, .uncorrectable = Uncorrectable::clamp, .range = {false, -500, 500}};
  const Tally tally = run(problem, {}, clamping).tally;
  EXPECT_EQ(tally.clamped, 2);
  EXPECT_EQ(tally.ignored, 2);
  EXPECT_EQ(problem.outputs, expected);
}

TEST_P(Conformance, AFalseAlarmOfTheRangeTestCostsOneRecomputationAndNoAccuracy) {
  const Problem problem = make({.shape = kForm.shape, .values = Problem::Values::normal});
  const std::vector<float> clean = problem.outputs;
  Protection protection = range_test(5, Uncorrectable::recompute);
  protection.round_off = 1e-4;
  const Tally tally = run(problem, {}, protection).tally;
  EXPECT_GT(tally.out_of_range, 100);
  EXPECT_EQ(tally.recomputed, tally.out_of_range);
  EXPECT_EQ(problem.outputs, clean);
}

TEST_P(Conformance, AValueThatRepeatsStandsOnlyIfItIsPlausible) {
  const Problem problem = make(kForm);
  std::vector<float> expected = problem.outputs;
  const auto wild = [](float value) { return std::fabs(value) > 10; };
  const auto count = std::ranges::count_if(expected, wild);
  ASSERT_GT(count, 10);
  std::ranges::replace_if(expected, wild, 0);
  Protection protection = range_test(5, Uncorrectable::recompute);
  protection.plausible = {true, -10, 10};
  EXPECT_EQ(run(problem, {}, protection).tally.zeroed, count);
  EXPECT_EQ(problem.outputs, expected);
}

TEST_P(Conformance, RecomputesUntilAValueIsInRangeOrComesOutTwice) {
  std::map<Count, int> by_attempts;
  for (unsigned seed = 0; seed < 16; ++seed) {
    const Problem problem = make(kForm, seed);
    const FaultSettings faults =
        with_flips_per_gemm(3 * 17 * 33, kForm.shape, random_faults(6 * seed + 5 + seed / 4 * 12));
    Matrix expected = inject_operation_by_operation(problem, 0, faults).y;
    Count recomputed = 0;
    for (int element = 0; element < 17 * 33; ++element) {
      const auto [row, column] = std::div(element, 33);
      std::vector<float> seen{static_cast<float>(expected[row][column])};
      const auto settled = [&] {
        return std::fabs(seen.back()) <= 8 || std::ranges::count(seen, seen.back()) > 1;
      };
      while (!settled() && seen.size() <= 6)
        seen.push_back(static_cast<float>(
            recompute_operation_by_operation(problem, 0, row, column, faults, seen.size())));
      expected[row][column] = settled() ? seen.back() : 0;
      recomputed += seen.size() - 1;
      ++by_attempts[seen.size() - 1];
    }
    EXPECT_EQ(run(problem, faults, range_test(8, Uncorrectable::recompute)).tally.recomputed, recomputed);
    EXPECT_EQ(outputs_of(problem, 0), expected) << "seed " << seed;
  }
  EXPECT_EQ(by_attempts.size(), 7);
}

TEST_P(Conformance, TheGuidedSearchNeedsOneRecomputationForEachErrorOfItsOwnSize) {
  const Problem problem = make(kForm);
  const std::vector<float> clean = problem.outputs;
  for (int error = 0; error < 6; ++error) problem.y(0, 2 * error, 11 - error) += std::ldexp(1.0F, error);
  problem.y(0, 15, 15) = NAN;
  problem.y(0, 13, 0) = 1e30F;
  EXPECT_EQ(run(problem, {}, guarded(16, 0)).tally.recomputed, 8);
  EXPECT_EQ(problem.outputs, clean);
}

TEST_P(Conformance, TheGuidedSearchFindsErrorsThatCancelInARow) {
  const Problem problem = make(kForm);
  const std::vector<float> clean = problem.outputs;
  problem.y(0, 9, 2) += 64;
  problem.y(0, 9, 7) -= 64;
  problem.y(0, 3, 4) += 1;
  EXPECT_EQ(run(problem, {}, guarded(16, 0)).tally.corrected, 3);
  EXPECT_EQ(problem.outputs, clean);
}

TEST_P(Conformance, ChecksumsSeeNoFaultInTheInputsAndLocateNoneInTheWeights) {
  const Protection exact{.checksums = true, .block = 8, .uncorrectable = Uncorrectable::zero};
  for (const FaultSite site : {site_named("inputs"), site_named("weights")}) {
    const FaultSettings faults = with_flips_per_gemm(
        5, kForm.shape, {.format = format_named("int8"), .model = {site}, .scales = {3, 3}});
    const Problem problem = make({kForm.shape, 3});
    const std::vector<float> clean = problem.outputs;
    const Problem unprotected = make(problem.form);
    run(unprotected, faults);
    EXPECT_EQ(run(problem, faults, exact).tally.alarms, site == site_named("inputs") ? 0 : 3);
    EXPECT_NE(problem.outputs, clean);
    EXPECT_EQ(problem.outputs, unprotected.outputs);
  }
}

TEST_P(Conformance, FaultyChecksDeviateAsTheOperationByOperationReferenceDoes) {
  int deviating = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    GemmShape shape = random_form(random, 2).shape;
    shape.gemms = 1;
    shape.fixed_weight = true;
    const Problem problem = make({shape}, seed);
    // The checks' faults come on top of those of the site.
    const FaultSettings faults{.ber = 3.0 / 16 / (shape.k() + shape.m) / shape.n(),
                               .format = kQ8,
                               .seed = seed,
                               .model = {.site = site_named("outputs"), .faulty_checks = true}};
    const Report report = run(problem, faults, {.checksums = true, .gemm_threshold = INFINITY}, true);
    EXPECT_NEAR(report.survey.peaks.gemm_deviation, detect_operation_by_operation(problem, 0, faults), 0.01)
        << "seed " << seed;
    deviating += report.tally.extra_flips > 0 ? 1 : 0;
  }
  EXPECT_GT(deviating, 45);
}

// Where sums are exact, nothing excuses a difference.
TEST_P(Conformance, EveryMethodGivesWhatTheCpuGivesUnderEveryFault) {
  Tally all;
  for (unsigned seed = 0; seed < kFaultModels / 3; ++seed) {
    std::mt19937 random(seed);
    const Problem problem = make(random_form(random, 2), seed);
    const GemmShape& shape = problem.form.shape;
    FaultSettings faults = with_flips_per_gemm(20, shape, random_faults(seed / 2 * 6 + 4 + seed % 2));
    faults.model.faulty_checks = random() % 2 == 0;
    faults.ber =
        std::min(faults.ber, 0.05);  // Where a site has few bits or none, the checks still have many.
    faults.model.bits = {0x3FF0};
    Protection protection = guarded(static_cast<int>(random() % 9), 0.5);
    protection.guided = random() % 2 == 0;
    protection.weighted = !protection.guided && seed % 3 == 0;
    protection.range = {random() % 2 == 0, -20, 20};
    const Problem twin(problem.form, seed);
    const Tally expected = run_on(*make_cpu_backend(), twin, faults, protection, false).tally;
    ASSERT_EQ(run(problem, faults, protection, seed % 5 == 0).tally, expected) << "seed " << seed;
    ASSERT_TRUE(std::ranges::equal(problem.outputs, twin.outputs)) << "seed " << seed;
    all += expected;
  }
  EXPECT_GT(std::min({all.corrected, all.recomputed, all.extra_flips, all.out_of_range}), 100);
}

}  // namespace
}  // namespace abft::test
