#include "tests/conformance/reference.h"

namespace abft::test {
namespace {

Protection weighted(int block, double threshold, Uncorrectable action = Uncorrectable::zero) {
  return {.checksums = true,
          .block = block,
          .uncorrectable = action,
          .gemm_threshold = threshold,
          .tile_threshold = threshold,
          .line_threshold = threshold,
          .weighted = true};
}

TEST_P(Conformance, WeightedChecksumsRebuildOneValueInEveryColumnOfATile) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const Problem problem = make(random_form(random, 2), seed);
    const GemmShape& shape = problem.form.shape;
    const int block = std::array{0, 3, 16}.at(seed % 3);
    const Blocks rows(shape.m, block);
    const std::vector<float> clean = problem.outputs;
    Count errors = 0;
    for (Index gemm = 0; gemm < problem.batch.size(); ++gemm) {
      for (int line = 0; line < rows.count * shape.n(); ++line, ++errors) {
        const Span span = rows[line / shape.n()];
        problem.y(gemm, span.begin + static_cast<int>(random() % span.size()), line % shape.n()) +=
            std::array{0.5F, 64.0F, 1e30F, INFINITY, NAN}.at(random() % 5);
      }
    }
    const Tally tally = run(problem, {}, weighted(block, 0.01)).tally;
    ASSERT_EQ(problem.outputs, clean) << "seed " << seed;
    EXPECT_EQ(tally.corrected, errors);
    EXPECT_EQ(tally.uncorrectable_lines, 0);
  }
}

TEST_P(Conformance, WeightedChecksumsGiveUpAColumnWithTwoErrors) {
  for (const Uncorrectable action : {Uncorrectable::zero, Uncorrectable::recompute, Uncorrectable::ignore}) {
    const Problem problem = make({GemmShape::plain(8, 5, 6)});
    Matrix expected = outputs_of(problem, 0);
    problem.y(0, 1, 2) += 8;
    problem.y(0, 4, 2) += 8;
    for (int row = 0; row < 8 && action != Uncorrectable::recompute; ++row)
      expected[row][2] = action == Uncorrectable::zero ? 0 : problem.y(0, row, 2);
    problem.y(0, 7, 3) += 8;
    const Tally tally = run(problem, {}, weighted(0, 0.01, action)).tally;
    EXPECT_EQ(outputs_of(problem, 0), expected);
    EXPECT_EQ(tally.zeroed + tally.recomputed + tally.ignored, 8);
    // Six plain checksums and two weighted ones, and none of a row.
    EXPECT_EQ(tally.lines_located, 6 + 2);
    EXPECT_EQ(tally.cells_located, 8 * 6 / 2 + 2 * 8);
    EXPECT_EQ(tally.uncorrectable_tiles, 1);
  }
}

TEST_P(Conformance, WeightedChecksumsRepairAFaultInAStoredWeight) {
  Problem problem = make({GemmShape::plain(12, 9, 20), 8});
  for (float& input : problem.inputs) input = std::abs(input);  // So that a row's errors do not cancel.
  problem.multiply();
  const std::vector<float> clean = problem.outputs;
  const FaultSettings faults{.format = NumberFormat::fixed(8, 8),
                             .model = {.site = site_named("weights"), .bits = {0xFF00}},
                             .one_per_sample = true};
  EXPECT_GT(run(problem, faults, weighted(4, 0.01)).tally.corrected, 100);
  EXPECT_EQ(problem.outputs, clean);
}

}  // namespace
}  // namespace abft::test
