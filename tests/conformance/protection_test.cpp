#include "engine/protection/settings.h"
#include "tests/conformance/reference.h"

namespace abft::test {
namespace {

const Problem::Form kRagged{GemmShape::plain(17, 5, 33)};

Protection thresholds(double t1, double t2, int block = 0, Uncorrectable action = Uncorrectable::zero) {
  return {true, block, action, t1, t1, t2};
}

TEST_P(Conformance, ProtectsAsTheRulesOnExactErrorsDo) {
  Tally all;
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const std::array special{Problem::Form{GemmShape::plain(1, 1, 1)}, kRagged};
    const Problem problem = make(seed < 20 ? special.at(seed % 2) : random_form(random), seed);
    const GemmShape& shape = problem.form.shape;
    const auto one_of = [&](auto... values) {
      return std::array{values...}.at(random() % sizeof...(values));
    };
    const Protection protection =
        thresholds(one_of(0.0, 1.0, 30.0), one_of(0.0, 1.0, 30.0), seed < 20 ? 16 : one_of(0, 1, 3, 16, 100),
                   one_of(Uncorrectable::ignore, Uncorrectable::zero, Uncorrectable::recompute));
    std::vector<Matrix> clean(problem.batch.size());
    for (Index gemm = 0; gemm < problem.batch.size(); ++gemm) clean[gemm] = outputs_of(problem, gemm);
    const NumberFormat format = NumberFormat::fixed(8, 8);
    const Count flips =
        run(problem, with_flips_per_gemm(one_of(1.0, 5.0, 40.0), shape, {0, format, seed})).tally.flips;
    Tally expected_tally;
    std::vector<Matrix> expected;
    expected.reserve(clean.size());
    for (Index gemm = 0; gemm < problem.batch.size(); ++gemm) {
      expected.push_back(
          protect_from_errors(clean[gemm], outputs_of(problem, gemm), protection, expected_tally));
    }
    // A survey looks at more than the thresholds ask for, and must neither change nor charge anything.
    ASSERT_EQ(run(problem, {}, protection, seed % 3 == 0).tally, expected_tally)
        << "seed " << seed << ", " << flips << " flips";
    for (Index gemm = 0; gemm < problem.batch.size(); ++gemm)
      ASSERT_EQ(outputs_of(problem, gemm), expected[gemm]) << "seed " << seed;
    all += expected_tally;
  }
  EXPECT_GT(std::min({all.corrected, all.zeroed, all.ignored, all.recomputed, all.checked - all.alarms}),
            100);
}

TEST_P(Conformance, AnAlarmNeedsAnMsdAboveT1) {
  for (const auto& [t1, alarms] :
       {std::pair{std::nextafter(2.0, 3), 0}, std::pair{2.0, 0}, std::pair{std::nextafter(2.0, 1), 1}}) {
    const Problem problem = make(kRagged);
    const float clean = problem.y(0, 16, 32);
    problem.y(0, 16, 32) += 2;
    EXPECT_EQ(run(problem, {}, thresholds(t1, 0, 16)).tally.alarms, alarms);
    EXPECT_EQ(problem.y(0, 16, 32), alarms == 1 ? clean : clean + 2);
  }
}

TEST_P(Conformance, RebuildsHugeAndNonFiniteValuesExactly) {
  for (const float value : {1e30F, -3e38F, INFINITY, NAN}) {
    for (const int block : {0, 16}) {
      const Problem problem = make(kRagged);
      const std::vector<float> clean = problem.outputs;
      problem.y(0, 3, 4) = value;
      problem.y(0, block == 0 ? 9 : 3, block == 0 ? 4 : 9) = value;
      const Report report = run(problem, {}, thresholds(1e20, 1e20, block), true);
      EXPECT_EQ(report.tally.corrected, 2);
      EXPECT_EQ(problem.outputs, clean) << value;
      EXPECT_EQ(report.survey.msd.non_finite, std::isfinite(value) ? 0 : 1);
    }
  }
}

TEST_P(Conformance, ErrorsThatCancelGoUnseen) {
  const Problem problem = make(kRagged);
  problem.y(0, 1, 2) += 64;
  problem.y(0, 5, 7) -= 64;
  const std::vector<float> faulty = problem.outputs;
  EXPECT_EQ(run(problem, {}, thresholds(0, 0)).tally.alarms, 0);
  EXPECT_EQ(problem.outputs, faulty);
}

TEST_P(Conformance, TheFloorStopsRoundOffFromRaisingAlarms) {
  const Axis side = Axis::of(5, 3, 1, 1);
  Problem::Form form{.shape = {6, 4, side, side}, .samples = 64, .values = Problem::Values::normal};
  const Calibration calibration{1, run(make(form, 1), {}, {.block = 4}, true).survey.peaks};
  form.samples = 10'000;
  const Problem others = make(form, 2);
  const Protection floored = protection_for({.checksums = true, .block = 4}, calibration);
  EXPECT_EQ(run(others, {}, floored).tally.alarms, 0);
  others.y(0, 0, 0) += 0.01F;
  EXPECT_EQ(run(others, {}, floored).tally.corrected, 1) << "The floor is too loose.";
  EXPECT_GT(run(others, {}, thresholds(0, 0)).tally.alarms, 9'000);
}

TEST_P(Conformance, APoisonedGemmIsChargedInFullAndPassedOnUnchanged) {
  for (const float value : {1e9F, NAN}) {
    for (const bool in_weight : {false, true}) {
      Problem problem = make({GemmShape::plain(17, 5, 33, 1, !in_weight)});
      const Protection protection =
          protection_for({.checksums = true, .block = 16, .uncorrectable = Uncorrectable::zero},
                         {1, run(problem, {}, {.block = 16}, true).survey.peaks});
      (in_weight ? problem.weights : problem.inputs)[7] = value;
      problem.multiply();
      problem.y(0, 16, 32) = 12345;
      const Tally charged{.checked = 1,
                          .alarms = 1,
                          .poisoned = 1,
                          .tiles_tested = 6,
                          .lines_located = 3 * 17 + 2 * 33,
                          .cells_located = Count{17} * 33};
      EXPECT_EQ(run(problem, {}, protection).tally, charged);
      EXPECT_EQ(problem.y(0, 16, 32), 12345);
    }
  }
}

TEST_P(Conformance, SurveysRowsAndColumnsWhateverT1Says) {
  const Problem problem = make(kRagged);
  problem.y(0, 2, 3) += 2;
  const Report report = run(problem, {}, thresholds(1e6, 1e6, 16), true);
  EXPECT_EQ(report.tally, Tally{.checked = 1});
  const int bin_of_two = 1 - Histogram::kLowestDecade * Histogram::kBinsPerDecade + 1;
  EXPECT_EQ(report.survey.msd.finite[bin_of_two], 1);
  EXPECT_EQ(report.survey.rcsd.finite[bin_of_two], 2);
  EXPECT_EQ(report.survey.rcsd.finite[0], 3 * 17 + 2 * 33 - 2);
}

}  // namespace
}  // namespace abft::test
