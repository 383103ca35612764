// What the simulator catches, and what the CUDA back end promises beyond its results.
#include <gmock/gmock.h>
#include <unistd.h>

#include <set>

#include "engine/common/error.h"
#include "engine/model/device.h"
#include "kernels/cuda/cooperation.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/self_check.h"
#include "kernels/simulator/simulated_device.h"
#include "tests/conformance/fixture.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

using testing::HasSubstr;

const Axis kSide = Axis::of(8, 3, 1, 1);
const Problem::Form kForm{{12, 8, kSide, kSide}, 16};
const Protection kTiled{true, 4, Uncorrectable::recompute, 0.5, 0.5, 0.5};

FaultSettings flips(double in_each_gemm) {
  return with_flips_per_gemm(in_each_gemm, kForm.shape, {0, NumberFormat::fixed(8, 8)});
}

std::string place_of(const std::source_location& where) {
  return Path(where.file_name()).filename().string() + ':' + std::to_string(where.line());
}

// With little room, recovery takes several rounds.
SimulatorOptions cramped(unsigned seed) { return {.seed = seed, .scratch = {.round = 8 << 10}}; }

TEST(Simulator, NoBarrierOfABlockOrAGridCanBeRemovedUnnoticed) {
  std::set<std::string> barriers;
  SimulatorOptions listing = cramped(1);
  listing.skips_barrier = [&](const std::source_location& where) {
    // Here a shuffle also orders a warp's memory, which a GPU does not promise, so a warp's own barrier may
    // go unnoticed.
    if (!place_of(where).starts_with("warp.h")) barriers.insert(place_of(where));
    return false;
  };
  ASSERT_EQ(difference_from_cpu(*make_simulated_backend(listing)), std::nullopt);
  ASSERT_GE(barriers.size(), 15);
  for (const std::string& barrier : barriers) {
    // Threads that race may also run wild, so each trial has a process of its own.
    const auto try_without = [&] {
      alarm(60);
      for (unsigned seed = 1; seed <= 8; ++seed) {
        SimulatorOptions options = cramped(seed);
        options.skips_barrier = [&](const std::source_location& where) { return place_of(where) == barrier; };
        try {
          if (difference_from_cpu(*make_simulated_backend(options))) _exit(1);
        } catch (const std::logic_error&) {
          _exit(1);
        }
      }
      _exit(0);
    };
    EXPECT_DEATH(try_without(), "") << barrier;
  }
}

// Copies the value at `index` to the start.
struct ReadingKernel {
  using Shared = gpu::NothingShared;
  static constexpr bool kCooperative = false;

  float* values;
  int index;

  void operator()(Shared& /*none*/) const { values[0] = values[index]; }
};

TEST(Simulator, CatchesAReadPastTheEndOfAScratchArray) {
  simulator::SimulatedDevice device({});
  const std::shared_ptr<void> memory = device.allocate(4096);
  gpu::Arena arena(memory.get());
  auto* values = arena.take<float>(32);
  arena.take<float>(32);
  simulator::SimulatedDevice::reuse(memory.get(), 4096, arena);
  values[0] = 0;
  device.launch(ReadingKernel{values, 31}, 1);
  EXPECT_TRUE(std::isnan(values[0])) << "Memory starts as garbage.";
  EXPECT_DEATH(device.launch(ReadingKernel{values, 32}, 1), "AddressSanitizer: use-after-poison");
}

TEST(Simulator, CatchesARealKernelReadingPastTheEndOfX) {
  Problem problem(kForm, 1);
  problem.inputs.pop_back();
  EXPECT_DEATH(run_on(*make_simulated_backend(), problem, {}, kTiled), "AddressSanitizer: .*\n.*READ");
}

struct DivergingKernel {
  using Shared = gpu::NothingShared;
  static constexpr bool kCooperative = false;

  int threads_that_wait;

  void operator()(Shared& /*none*/) const {
    if (gpu::thread_in_block() < threads_that_wait) gpu::sync_block();
  }
};

TEST(Simulator, CatchesABarrierThatSomeThreadsNeverReach) {
  for (const int threads : {5, 64}) {
    EXPECT_THAT([&] { simulator::SimulatedDevice({}).launch(DivergingKernel{threads}, 1); },
                testing::ThrowsMessage<std::logic_error>(HasSubstr("diverge")));
  }
}

TEST(CudaBackend, ResultsDependOnNeitherOrderNorGridNorSlices) {
  const Problem::Form form{kForm.shape, 5, true, Problem::Values::normal};
  for (const FaultSite site : {site_named("operations"), site_named("weights")}) {
    FaultSettings faults = flips(site == site_named("weights") ? 900 : 30);
    faults.model.site = site;
    const Problem first(form, 1);
    const Report expected = run_on(*make_simulated_backend(), first, faults, kTiled, true);
    EXPECT_GT(expected.tally.faulty_lines, 50);
    for (const SimulatorOptions& options :
         {SimulatorOptions{2, 1}, SimulatorOptions{3, 7}, SimulatorOptions{4, 2, {40 << 10, 1}}}) {
      const Problem other(form, 1);
      const Report found = run_on(*make_simulated_backend(options), other, faults, kTiled, true);
      EXPECT_EQ(found.tally, expected.tally);
      EXPECT_EQ(found.survey.peaks.gemm_deviation, expected.survey.peaks.gemm_deviation);
      EXPECT_EQ(other.outputs, first.outputs);
    }
  }
}

TEST(CudaBackend, AHighBerGoesInSlicesWithinTheBound) {
  SimulatorOptions options{.scratch = {.slice = 64 << 10, .round = 8 << 10, .most = 128 << 10}};
  std::size_t largest = 0;
  options.grants_memory = [&](std::size_t bytes) { return largest = std::max(largest, bytes), true; };
  const std::unique_ptr<Backend> backend = make_simulated_backend(options);
  const Problem problem(kForm, 1);
  const Problem twin(kForm, 1);
  EXPECT_EQ(run_on(*backend, problem, flips(1000), {}).tally,
            run_on(*make_cpu_backend(), twin, flips(1000), {}).tally);
  EXPECT_EQ(problem.outputs, twin.outputs);
  EXPECT_EQ(backend->launches(), 2 + 4) << "Two sums of weights, and four slices of four images.";
  EXPECT_LE(largest, 64 << 10);
  EXPECT_THAT([&] { run_on(*backend, problem, flips(20'000), {}); },
              testing::ThrowsMessage<std::length_error>(HasSubstr("Lower the BER")));
}

TEST(CudaBackend, TakesThreeLaunchesAndAllocatesNothingAfterTheFirstBatch) {
  SimulatorOptions options;
  int allocations = 0;
  options.grants_memory = [&](std::size_t /*bytes*/) { return ++allocations > 0; };
  const std::unique_ptr<Backend> backend = make_simulated_backend(options);
  Tally tally;
  for (unsigned batch = 0; batch < 3; ++batch) {
    Problem problem(kForm, batch);
    problem.batch.first_sample = Index{batch} * kForm.samples;
    backend->run({problem.batch, flips(10), kTiled, {}, &tally});
    EXPECT_EQ(allocations, 1);
    EXPECT_EQ(backend->launches(), 3 * (batch + 1));
  }
  EXPECT_GT(tally.corrected, 100);
}

TEST(CudaBackend, RunningOutOfMemoryIsExplainedAndLeavesItUsable) {
  SimulatorOptions options;
  options.grants_memory = [](std::size_t bytes) { return bytes < 1 << 20; };
  const std::unique_ptr<Backend> backend = make_simulated_backend(options);
  try {
    run_on(*backend, Problem(kForm, 1), flips(1e4), {});
    ADD_FAILURE() << "It got the memory.";
  } catch (const std::exception& error) {
    EXPECT_THAT(explain(error), HasSubstr("The GPU is out of memory"));
  }
  EXPECT_EQ(difference_from_cpu(*backend), std::nullopt);
}

TEST(DeviceChoice, AGpuThatCannotBeTrustedIsPassedOverWithItsReason) {
  const auto unusable = []() -> bool { throw UnusableGpu("the card is too old"); };
  EXPECT_EQ(choose_device(Device::automatic, unusable).device, Device::cpu);
  EXPECT_THAT(choose_device(Device::automatic, unusable).note, HasSubstr("the card is too old"));
  EXPECT_THAT([&] { choose_device(Device::cuda, unusable); }, refuses("the card is too old"));
  EXPECT_EQ(choose_device(Device::automatic, [] { return true; }).device, Device::cuda);
  EXPECT_EQ(choose_device(Device::automatic, [] { return false; }).note, "");
}

}  // namespace
}  // namespace abft::test
