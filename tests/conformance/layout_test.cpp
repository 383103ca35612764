// Sizes and layouts at which a back end splits its work or takes another path.
#include <algorithm>

#include "tests/conformance/fixture.h"

namespace abft::test {
namespace {

std::vector<Problem::Form> awkward_forms() {
  const Axis wide = Axis::of(75, 3, 1, 1);
  const Axis stem = Axis::of(45, 7, 2, 3);
  const Axis patches = Axis::of(34, 8, 8);
  const Axis dilated = Axis::of(20, 3, 2, 6, 6);
  const Axis small = Axis::of(9, 3, 1, 1);
  std::vector<Problem::Form> forms;
  for (const GemmShape& shape :
       {GemmShape{4, 132, Axis::of(4, 3, 1, 1), wide}, GemmShape{8, 3, stem, stem},
        GemmShape{5, 3, patches, patches}, GemmShape{4, 8, dilated, dilated},
        GemmShape{1, 1, small, small, 140}, GemmShape{2, 4, Axis::of(2, 5, 1, 2), Axis::of(3, 1, 4), 3},
        GemmShape::plain(3, 2, 4500), GemmShape::plain(1100, 9, 3, 1, false), GemmShape::plain(70, 1030, 1),
        GemmShape::plain(37, 8, 37, 3, false)}) {
    for (const bool channels_last : {true, false}) forms.push_back({shape, 2, channels_last});
  }
  return forms;
}

TEST_P(Conformance, CleanChecksumsAreExactInEveryLayout) {
  for (int index = 0; const Problem::Form& form : awkward_forms()) {
    const Peaks peaks = run(make(form), {}, {.block = index % 3 * 16}, true).survey.peaks;
    EXPECT_GT(peaks.x_sum, 0);
    EXPECT_EQ(peaks.gemm_deviation + peaks.tile_deviation + peaks.line_deviation, 0) << "form " << index;
    ++index;
  }
}

TEST_P(Conformance, RepairsAsTheCpuDoesInEveryLayout) {
  Tally all;
  for (unsigned seed = 0; const Problem::Form& form : awkward_forms()) {
    const FaultSettings faults = with_flips_per_gemm(12, form.shape, {0, NumberFormat::fixed(8, 8), seed});
    Protection protection{true, static_cast<int>(seed % 3) * 40, Uncorrectable::recompute, 0.5, 0.5, 0.5};
    protection.range = {seed % 4 < 2, -90, 90};
    const Problem problem = make(form, seed);
    const Problem twin = make(form, seed);
    const Tally expected = run_on(*make_cpu_backend(), twin, faults, protection).tally;
    ASSERT_EQ(run(problem, faults, protection).tally, expected) << "form " << seed;
    ASSERT_EQ(problem.outputs, twin.outputs) << "form " << seed;
    all += expected;
    ++seed;
  }
  EXPECT_GT(std::min({all.corrected, all.recomputed, all.out_of_range}), 20);
}

// Plain sums in fp32 would lose the ones beside 2^24.
TEST_P(Conformance, SumsOfLargeIntegersAreExact) {
  Problem problem = make({GemmShape::plain(4, 1, 600)});
  std::ranges::fill(problem.weights, 1);
  for (int column = 0; float& value : problem.inputs) value = ++column % 7 == 0 ? 0x1p24F - 1 : 1;
  problem.multiply();
  problem.y(0, 2, 300) += 1;
  EXPECT_EQ(run(problem, {}, {.block = 16}, true).survey.peaks.gemm_deviation, 1);
}

TEST_P(Conformance, FinishesEachChannelWithItsOwnScaleAndShift) {
  for (const int channels : {1, 7, 12, 1000}) {
    const Problem values = make({GemmShape::plain(channels, 2, 9)});
    const std::vector<float> residual(values.outputs.rbegin(), values.outputs.rend());
    std::vector<float> start = values.outputs;
    start[3] = NAN;
    const Buffer y(backend(), start);
    const Buffer factors(backend(), values.weights);
    const Buffer added(backend(), residual);
    backend().finish(y.data(), 9, channels, {factors.data(), factors.data() + channels, added.data(), true});
    for (std::size_t at = 0; const float found : y.to_host()) {
      const float sum =
          start[at] * values.weights[at % channels] + values.weights[channels + at % channels] + residual[at];
      ASSERT_TRUE(matches(found, sum < 0 ? 0 : sum, 0)) << channels << " channels, value " << at;
      ++at;
    }
  }
}

TEST_P(Conformance, GathersScatteredOperandsAsItRoundsThem) {
  std::vector<float> places(240);
  for (float next = 0; float& place : places) place = next++;
  const Buffer from(backend(), places);
  const Encoding fp16 = format_named("fp16").operand(0);
  for (const int length : {3, 4}) {
    // Two samples of five tokens, each with three heads of eight values.
    const Buffer<float> to(backend(), Index{2} * 3 * 5 * length);
    backend().round({},
                    {from.data(), to.data(), Index{2} * 3 * 5 * length, fp16, {length, 5, 3, 24, 8, 120}});
    std::vector<float> expected;
    for (int matrix = 0; matrix < 6; ++matrix) {
      for (int at = 0; at < 5 * length; ++at)
        expected.push_back(places[matrix / 3 * 120 + matrix % 3 * 8 + at / length * 24 + at % length]);
    }
    EXPECT_EQ(to.to_host(), expected);
  }
}

}  // namespace
}  // namespace abft::test
