#include "kernels/cpu/convolution.h"

#include <algorithm>

#include "kernels/common/checksums.h"
#include "tests/conformance/fixture.h"

namespace abft::test {
namespace {

std::vector<float> product(const Problem& problem, decltype(make_direct_convolution) make) {
  std::vector<float> y(problem.outputs.size(), NAN);
  make({problem.form.shape, problem.form.samples}, problem.weights.data())->run(problem.inputs, y.data(), {});
  return y;
}

bool equal(const std::vector<float>& found, const Problem& problem) {
  return std::ranges::equal(found, problem.outputs);
}

TEST(Convolution, TheLibrarysMatchesThePlainLoops) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    Problem::Form form = random_form(random);
    form.shape.fixed_weight = true;
    const Problem problem({form.shape, form.samples}, seed);
    EXPECT_TRUE(equal(product(problem, make_direct_convolution), problem)) << "seed " << seed;
  }
}

TEST(Convolution, TheLibrarysLeavesOutIdleSamplesOfALightLayer) {
  const Axis side = Axis::of(32, 3, 2, 1);
  for (const int groups : {1, 2}) {
    const Problem problem({{16, 16, side, side, groups}, 3}, groups);
    std::vector<float> y(problem.outputs.size(), -1);
    make_direct_convolution({problem.form.shape, 3}, problem.weights.data())
        ->run(problem.inputs, y.data(), {0b010, 3});
    for (std::size_t index = 0; index < y.size(); ++index)
      ASSERT_EQ(y[index], 3 * index / y.size() == 1 ? -1 : problem.outputs[index]) << index;
  }
}

TEST(Convolution, OneThatReadsItsWeightInPlaceMatchesThePlainLoops) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
    // Large enough for several bands of rows, parts of the channels and trips through W.
    const GemmShape shape =
        GemmShape::plain(up_to(110), up_to(420), seed == 0 ? 270 : up_to(seed < 4 ? 200 : 40));
    Problem problem({shape}, seed);
    const Index poisoned = random() % shape.n();
    problem.inputs[poisoned * shape.k()] = NAN;
    std::vector<float> y(problem.outputs.size());
    make_linear_in_place(shape, problem.weights.data())->run(problem.inputs, y.data(), {});
    for (Index place = 0; place < std::ssize(y); ++place)
      ASSERT_TRUE(place / shape.m == poisoned ? std::isnan(y[place]) : y[place] == problem.outputs[place])
          << seed;
  }
}

TEST(Convolution, Int8sIsExactOverItsWholeRange) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    Problem::Form form = random_form(random);
    form.shape.fixed_weight = true;
    form.shape.gemms = seed % 8 == 0 ? 2 : 1;
    Problem problem({form.shape, form.samples}, seed);
    // Half are the extremes, at which 16-bit sums of pairs would saturate.
    const auto steps = [&] {
      return static_cast<float>(std::clamp(static_cast<int>(random() % 512) - 256, -128, 127));
    };
    for (float& weight : problem.weights) weight = steps() / 64;
    const int zero_point = std::array{-128, 0, 37}.at(seed % 3);
    for (float& input : problem.inputs) input = (steps() - static_cast<float>(zero_point)) * 2;
    problem.multiply();
    std::vector<float> y(problem.outputs.size(), NAN);
    cpu_gemm_library()
        .pack({form.shape, form.samples}, problem.weights.data(), Scales{6, -1, 0, zero_point})
        ->run(problem.inputs, y.data(), {});
    EXPECT_TRUE(equal(y, problem)) << "seed " << seed;
  }
}

// X is shifted by 128 steps, which takes the sums past 2^24.
TEST(Convolution, Int8sIsExactWhereAllWeightsAreLarge) {
  const Axis side = Axis::of(4, 3, 1, 1);
  for (const GemmShape& shape : {GemmShape{32, 512, side, side}, GemmShape::plain(32, 4608, 20)}) {
    Problem problem({shape}, 1);
    std::ranges::fill(problem.weights, 127);
    problem.multiply();
    std::vector<float> y(problem.outputs.size(), NAN);
    cpu_gemm_library()
        .pack({shape, 1, false, 0.5}, problem.weights.data(), Scales{0, 3})
        ->run(problem.inputs, y.data(), {});
    EXPECT_TRUE(equal(y, problem));
  }
}

TEST(Convolution, ActivationsMultiplyWhicheverWayTheyLie) {
  for (int layout = 0; layout < 4; ++layout) {
    const Problem problem({GemmShape::plain(35, 21, 50, 3, false), 2, false}, 1);
    GemmBatch batch = problem.batch;
    if (layout % 2 == 1)
      batch.first.w = {batch.first.w.data, batch.first.w.sample, batch.first.w.gemm, 1, 0, 35};
    if (layout / 2 == 1)
      batch.first.x = {batch.first.x.data, batch.first.x.sample, batch.first.x.gemm, 1, 0, 21};
    multiply_activations(batch);
    for (Index index = 0; index < batch.size(); ++index) {
      const Gemm gemm = batch[index];
      for (int at = 0; at < 35 * 50; ++at)
        ASSERT_EQ(gemm.output(at / 50, at % 50), PlainMath::running_sum(gemm, at / 50, at % 50, 20))
            << layout;
    }
  }
}

// As a ReLU leaves it, with whole pixels of zeros too.
Problem rectified_problem(const GemmShape& shape, int samples, unsigned seed) {
  Problem problem({shape, samples}, seed);
  for (Index place = 0; float& input : problem.inputs)
    input = place++ / shape.channels % 5 == 3 ? 0 : std::max(input, 0.0F);
  problem.multiply();
  return problem;
}

TEST(Convolution, TheSparseOneMatchesThePlainLoops) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
    // The first have several trips through W.
    const auto axis = [&] {
      const int kernel = up_to(3);
      const int stride = seed < 3 ? 1 : up_to(2);
      const int padding = up_to(3) - 1;
      return Axis::of(seed < 3 ? 14 : 4 + up_to(4), kernel, stride, padding, up_to(2));
    };
    const GemmShape shape{64 * up_to(2), 8 * up_to(18), axis(), axis()};
    const Problem problem = rectified_problem(shape, seed < 3 ? 3 : up_to(3), seed);
    EXPECT_TRUE(equal(product(problem, make_sparse_convolution), problem)) << "seed " << seed;
  }
}

TEST(Convolution, TheSparseOneKeepsAFaultyValueWithinItsPatches) {
  const GemmShape shape{64, 72, Axis::of(4, 3, 1, 1), Axis::of(5, 3, 2, 1)};
  for (std::size_t pixel = 0; pixel < 20; ++pixel) {
    for (const float wild : {NAN, INFINITY}) {
      Problem problem = rectified_problem(shape, 1, 1);
      problem.inputs[72 * pixel + std::array{0, 7, 71}.at(pixel % 3)] = wild;
      problem.multiply();
      const std::vector<float> found = product(problem, make_sparse_convolution);
      for (std::size_t index = 0; index < found.size(); ++index)
        ASSERT_TRUE(matches(found[index], problem.outputs[index], 0)) << pixel;
    }
  }
}

TEST(Convolution, TheSparseOnesRoundOffDoesNotDependOnOtherSamples) {
  const Axis side = Axis::of(9, 3, 1, 1);
  Problem problem = rectified_problem({64, 128, side, side}, 5, 1);
  for (float& input : problem.inputs) input /= 3;
  const std::vector<float> together = product(problem, make_sparse_convolution);
  std::vector<float> y(together.size(), -1);
  const Idle idle{0b01101, 5};
  make_sparse_convolution({problem.form.shape, 5}, problem.weights.data())
      ->run(problem.inputs, y.data(), idle);
  for (int index = 0; index < std::ssize(y); ++index)
    ASSERT_EQ(y[index], idle.has(index, static_cast<int>(y.size())) ? -1 : together[index]) << index;
}

// A narrow format may round a weight to Inf, and 0 × Inf is NaN.
TEST(Convolution, ZerosAreMultipliedWhereAWeightIsInfinite) {
  Problem problem({GemmShape::plain(64, 64, 3)}, 1);
  std::ranges::fill(problem.inputs, 0);
  problem.weights[5] = INFINITY;
  std::vector<float> y(problem.outputs.size());
  cpu_gemm_library()
      .pack({problem.form.shape, 1, false, 0.5}, problem.weights.data(), {})
      ->run(problem.inputs, y.data(), {});
  for (std::size_t index = 0; index < y.size(); ++index)
    ASSERT_EQ(std::isnan(y[index]), index % 64 == 0) << index;
}

TEST(Convolution, WinogradsMatchesThePlainLoops) {
  for (int seed = 0; seed < 24; ++seed) {
    const GemmShape shape{16 * (1 + seed % 5), 16 << seed / 2 % 2, Axis::of(3 + seed, 3, 1, seed % 3),
                          Axis::of(1 + seed * 7 % 20, 3, 1, 1)};
    const Problem problem({shape, 1 + seed % 4}, seed);
    EXPECT_TRUE(equal(product(problem, make_winograd_convolution), problem)) << "seed " << seed;
  }
}

TEST(Convolution, WinogradsKeepsAFaultyValueWithinItsPatches) {
  const Axis side = Axis::of(5, 3, 1, 1);
  for (std::size_t pixel = 0; pixel < 25; ++pixel) {
    Problem problem({{16, 16, side, side}}, 1);
    problem.inputs[16 * pixel] = NAN;
    problem.multiply();
    const std::vector<float> found = product(problem, make_winograd_convolution);
    for (std::size_t index = 0; index < found.size(); ++index)
      ASSERT_TRUE(matches(found[index], problem.outputs[index], 0));
  }
}

}  // namespace
}  // namespace abft::test
