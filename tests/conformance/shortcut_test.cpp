// The CPU's shortcuts against the plain ways that they stand for.
#include <gmock/gmock.h>

#include <algorithm>

#include "engine/model/product_memory.h"
#include "kernels/common/inject.h"
#include "kernels/cpu/line_checksums.h"
#include "kernels/cpu/lone_faults.h"
#include "tests/conformance/fixture.h"

namespace abft::test {
namespace {

Problem with_round_off(const GemmShape& shape, int samples, unsigned seed) {
  return {{shape, samples, true, Problem::Values::normal}, seed};
}

// Which of two NaNs a sum keeps is up to the compiler.
bool same_bits(std::span<const float> a, std::span<const float> b) {
  return std::ranges::equal(a, b, [](float x, float y) {
    return bits_as<int>(x) == bits_as<int>(y) || (std::isnan(x) && std::isnan(y));
  });
}

std::vector<GemmShape> shapes_with_paths_of_their_own() {
  std::vector<GemmShape> shapes{GemmShape::plain(21, 48, 19),
                                GemmShape::plain(21, 45, 19),
                                {3, 16, Axis::of(1, 3, 1, 1), Axis::of(1, 3, 1, 1)}};
  for (const int kernel : {1, 3}) {
    for (const int stride : {1, 2, 3}) {
      for (const int padding : {0, 1, 2})
        shapes.push_back({13, 16 * stride, Axis::of(5, kernel, stride, padding),
                          Axis::of(22 + padding, kernel, stride, padding)});
    }
  }
  shapes.push_back(GemmShape::plain(5, 1001, 3));
  shapes.push_back({9, 32, Axis::of(7, 3, 1, 2, 2), Axis::of(12, 3, 1, 2, 2)});
  return shapes;
}

TEST(Patches, GiveWhatThePlainLoopsGive) {
  for (const GemmShape& shape : shapes_with_paths_of_their_own()) {
    const Problem problem({shape}, 1);
    const Gemm& gemm = problem.batch.first;
    std::vector<double> vectors(5 * Index{shape.k()});
    for (int next = 0; double& value : vectors) value = ++next % 13 - 6;

    std::vector<double> found(5 * (Index{shape.m} + shape.n() + 5));
    simd::row_checksums(gemm, {1, shape.m}, vectors.data(), 5, found.data());
    for (int at = 0; at < 5 * (shape.m - 1); ++at)
      ASSERT_EQ(found[at],
                row_checksum(gemm, 1 + at % (shape.m - 1), &vectors[Index{at / (shape.m - 1)} * shape.k()]));
    simd::tile_checksums(vectors.data(), 5, vectors.data(), 5, shape.k(), found.data());
    for (Index at = 0; at < 25; ++at)
      ASSERT_EQ(found[at],
                PlainMath::dot(&vectors[at / 5 * shape.k()], 1, &vectors[at % 5 * shape.k()], 1, shape.k()));
    for (const int first : {0, shape.n() / 3}) {
      const int count = shape.n() - first;
      simd::column_checksums(gemm, {first, shape.n()}, vectors.data(), 5, found.data());
      for (int at = 0; at < 5 * count; ++at)
        ASSERT_EQ(found[at],
                  column_checksum(gemm, first + at % count, &vectors[Index{at / count} * shape.k()]));
    }

    for (int column = 0; column < shape.n(); ++column) {
      const int row = column % shape.m;
      double sum = 0;
      for (int k = 0; k < shape.k(); ++k) {
        const simd::Operation operation{row, column, k};
        const double term = problem.w(0, row, k) * problem.x(0, k, column);
        simd::terms(gemm, {&operation, 1}, found.data());
        ASSERT_EQ(found[0], term);
        ASSERT_EQ(simd::Math::running_sum(gemm, row, column, k), sum += term);
      }
    }
  }
}

TEST(LoneFaults, HaveTheEffectThatTheyHaveInOrder) {
  const std::vector<GemmShape> shapes = shapes_with_paths_of_their_own();
  int compared = 0;
  for (unsigned seed = 0; seed < kFaultModels; ++seed) {
    const GemmShape& shape = shapes[seed % shapes.size()];
    const FaultSettings faults = with_flips_per_gemm(0.3 * shape.m * shape.n(), shape, random_faults(seed));
    if (!LoneFaults::occur_in({{{shape}}, faults})) continue;
    const Problem quick = with_round_off(shape, 1, seed);
    Tally quick_tally;
    make_cpu_backend()->run({quick.batch, faults, {}, {}, &quick_tally});

    const Problem plain = with_round_off(shape, 1, seed);
    Tally plain_tally;
    const LayerJob job{plain.batch, faults, {}, {}, &plain_tally};
    std::vector<Count> places(job.stream(0).count(job.exposure()));
    for (Count flip = 0; Count& place : places) place = job.stream(0).place(job.exposure(), flip++);
    std::ranges::sort(places);
    for (SortedPlaces rest{places.data(), places.data() + places.size()}; rest.next != rest.end;)
      patch_unit<simd::Math>({job, 0}, PlaceOrder(job), rest);

    ASSERT_TRUE(same_bits(quick.outputs, plain.outputs)) << "seed " << seed;
    ASSERT_EQ(quick_tally, plain_tally) << "seed " << seed;
    compared += plain_tally.flips > 8 ? 1 : 0;
  }
  EXPECT_GT(compared, 200);
}

TEST(SharedTripThroughW, RepairsEachImageAsItWouldAlone) {
  const GemmShape shape{22, 32, Axis::of(2, 3, 1, 1), Axis::of(2, 3, 1, 1)};
  const Protection untiled{.checksums = true, .gemm_threshold = 1e-2, .line_threshold = 1e-2};
  for (const FaultSite site : {site_named("operations"), site_named("weights")}) {
    const FaultSettings faults = with_flips_per_gemm(1.5, shape, {.model = {.site = site}});
    const Problem together = with_round_off(shape, 30, 1);
    const Problem alone = with_round_off(shape, 30, 1);
    Tally of_together;
    Tally of_alone;
    const std::unique_ptr<Backend> backend = make_cpu_backend();
    backend->run({together.batch, faults, untiled, {}, &of_together});
    for (int sample = 0; sample < 30; ++sample)
      backend->run({{alone.batch[sample], 1, sample}, faults, untiled, {}, &of_alone});
    EXPECT_TRUE(same_bits(together.outputs, alone.outputs));
    EXPECT_EQ(of_together, of_alone);
    EXPECT_THAT(of_alone.alarms, testing::AllOf(testing::Gt(5), testing::Lt(30)));
  }
}

// Three samples of one value each.
class Doubling final : public Convolution {
 public:
  void run(std::span<const float> x, float* y, Idle idle) const override {
    for (int slot = 0; slot < 3; ++slot) {
      y[slot] = idle.has(slot, 3) ? NAN : 2 * x[slot];
      computed += idle.has(slot, 3) ? 0 : 1;
    }
  }

  // How many samples that took.
  int through(ProductMemory& memory, const std::array<float, 3>& x, bool remember = true) const {
    std::array<float, 3> y{};
    computed = 0;
    memory.multiply(*this, x, y, {0, 3}, remember);
    EXPECT_TRUE(same_bits(y, std::array{2 * x[0], 2 * x[1], 2 * x[2]}));
    return computed;
  }

  mutable int computed = 0;
};

TEST(ProductMemory, ComputesOnlyTheImagesThatAreNewToTheirSlot) {
  const Doubling layer;
  ProductMemory memory(1 << 20);
  EXPECT_EQ(layer.through(memory, {0, 1, 2}), 3);
  EXPECT_EQ(layer.through(memory, {-0.0F, 1, 1}), 2);
  EXPECT_EQ(layer.through(memory, {0, 1, 1}), 0);
  EXPECT_EQ(memory.recalled(), 4);
  EXPECT_EQ(layer.through(memory, {5, 5, 5}, false), 3);
  EXPECT_EQ(layer.through(memory, {5, 5, 5}), 3);
  const Doubling other;
  EXPECT_EQ(other.through(memory, {5, 5, 5}), 3);
}

TEST(ProductMemory, KeepsWithinItsBytes) {
  const Doubling layer;
  ProductMemory memory(2 * sizeof(float));
  EXPECT_EQ(layer.through(memory, {1, 2, 3}), 3);
  EXPECT_EQ(layer.through(memory, {1, 2, 3}), 1);
  EXPECT_EQ(layer.through(memory, {4, 2, 3}), 2);
  EXPECT_EQ(layer.through(memory, {1, 2, 3}), 2);
}

}  // namespace
}  // namespace abft::test
