#include "tests/conformance/reference.h"

namespace abft::test {
namespace {

// Three layers of two GEMMs that run twice, with so many faults that an error of second order would show.
TEST(Strata, TheFaultyOneHasTheDistributionOfInferencesThatMeetAFault) {
  constexpr int kSamples = 100'000;
  constexpr std::array kLengths{0.02, 0.15, 0.08};
  const double all_draws = 4 * (kLengths[0] + kLengths[1] + kLengths[2]);
  const double chance = 1 - std::exp(-all_draws);
  const GemmShape shape = GemmShape::plain(4, 5, 6, 2);
  const Exposure exposure = exposure_of(shape, {});
  std::vector<Count> totals(kSamples);
  std::vector<double> by_bit(exposure.per_step());
  double start = 0;
  for (std::uint64_t layer = 0; layer < kLengths.size(); start += 4 * kLengths.at(layer++)) {
    const double length = kLengths.at(layer);
    const FaultSettings faults{.ber = length / static_cast<double>(exposure.places()),
                               .seed = 7,
                               .layer_key = layer + 1,
                               .conditioning = {Stratum::faulty, 2, start, length, chance}};
    for (int gemm_and_run = 0; gemm_and_run < 4; ++gemm_and_run) {
      double draws = 0;
      for (int sample = 0; sample < kSamples; ++sample) {
        const FaultStream stream(faults, sample, gemm_and_run % 2, gemm_and_run / 2);
        const Count count = stream.count(exposure, 2);
        totals[sample] += count;
        draws += static_cast<double>(count);
        for (Count draw = 0; draw < count; ++draw) ++by_bit.at(stream.place(exposure, draw) % by_bit.size());
      }
      const double expected = kSamples * length / chance;
      EXPECT_NEAR(draws, expected, 4 * std::sqrt(expected));
    }
  }
  EXPECT_EQ(std::ranges::count(totals, 0), 0);
  for (int draws = 1; draws <= 4; ++draws) {
    const double expected =
        kSamples * std::exp(-all_draws) * std::pow(all_draws, draws) / std::tgamma(draws + 1) / chance;
    EXPECT_NEAR(static_cast<double>(std::ranges::count(totals, draws)), expected, 4 * std::sqrt(expected))
        << draws;
  }
  const double on_each_bit = kSamples * all_draws / chance / static_cast<double>(by_bit.size());
  for (const double draws : by_bit) EXPECT_NEAR(draws, on_each_bit, 4 * std::sqrt(on_each_bit));
}

TEST_P(Conformance, GivesEverySampleOfTheFaultyStratumAFaultAndTheOtherNone) {
  constexpr double kDraws = 1e-9;
  const Problem problem = make({GemmShape::plain(5, 7, 6, 2), 300});
  FaultSettings faults =
      with_flips_per_gemm(kDraws / 2, problem.form.shape, {.format = NumberFormat::fixed(8, 8)});
  faults.conditioning = {Stratum::fault_free, 2, 0, kDraws / 2, -std::expm1(-kDraws)};
  EXPECT_EQ(run(problem, faults).tally.flips, 0);
  faults.conditioning.stratum = Stratum::faulty;
  EXPECT_EQ(run(problem, faults).tally.flips, 300);
  const Problem on_cpu = make(problem.form);
  run_on(*make_cpu_backend(), on_cpu, faults, {});
  EXPECT_EQ(problem.outputs, on_cpu.outputs);
}

}  // namespace
}  // namespace abft::test
