#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>

#include "kernels/backend.h"
#include "kernels/cuda/broken_kernel.h"
#include "kernels/cuda/check_kernel.h"
#include "kernels/cuda/pointwise_kernels.h"
#include "kernels/cuda/scan_kernel.h"
#include "kernels/cuda/scratch_limits.h"

// Implements the back end with kernel launches, for a GPU and for the simulator alike.
namespace abft::gpu {

// The scratch arrays of a slice.
struct Workspace {
  FaultLists faults;
  Operands operands;
  Recovery recovery;

  Workspace() = default;
  Workspace(const LayerJob& job, const ScratchLimits& limits, Arena& arena) {
    if (job.faults.any()) faults = {job, arena};
    operands = {job, arena};
    if (job.needs_checksums()) recovery = {job, limits.round, arena};
  }
};

// Each stage is one launch, whose size follows from the job alone. So the host never waits for a result.
//
// A Device is a GPU's stream or the simulator, and has
//   launch(kernel, blocks)       with at most that many blocks
//   reuse(memory, bytes, arena)  which says that the scratch space has new arrays, with nothing in them
//   allocate, copy, wait and seconds_of, as a Backend has them
template <class Device>
class GpuBackend final : public Backend {
 public:
  template <class... Arguments>
  explicit GpuBackend(ScratchLimits limits, const Arguments&... arguments)
      : limits_(limits), device_(arguments...) {}

  void sum_weights(const Gemm& gemm, int block, double* sums) override {
    const WeightSumKernel kernel{{gemm}, {gemm.shape.m, block}, sums};
    launch(kernel, kernel.threads());
  }

  void round(Rounding first, Rounding second) override {
    const auto in_packs = [](const Rounding& one) {
      const Scattered& source = one.source;
      const Index steps =
          one.count | source.length | source.row_step | source.matrix_step | source.group_step;
      return steps % kWidestPack == 0 && holds_packs(one.from) && holds_packs(one.to);
    };
    launch_pointwise<RoundKernel>(in_packs(first) && in_packs(second), larger(first.count, second.count),
                                  first, second);
  }

  void finish(float* y, Index pixels, int channels, const Finish& steps) override {
    const bool in_packs = channels % kWidestPack == 0 && holds_packs(y) && holds_packs(steps.scale) &&
                          holds_packs(steps.shift) && holds_packs(steps.residual);
    launch_pointwise<FinishKernel>(in_packs, pixels * channels, y, pixels, channels, steps);
  }

  void wait() override { device_.wait(); }
  std::vector<double> seconds_of(const Steps& steps) override { return device_.seconds_of(steps); }
  std::shared_ptr<void> allocate(std::size_t bytes) override { return device_.allocate(bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { device_.copy(to, from, bytes); }
  Count launches() const override { return launches_; }

 private:
  int plan(const LayerJob& job) override {
    LayerJob slice = job;
    int& samples = slice.batch.samples;
    Index bytes = bytes_for(slice);
    for (; bytes > limits_.slice && samples > 1; bytes = bytes_for(slice)) samples = divide_up(samples, 2);
    if (bytes > limits_.most) {
      throw std::length_error("one image needs " + std::to_string(bytes >> 20) +
                              " MiB of scratch space in a layer, and the limit on a GPU is " +
                              std::to_string(limits_.most >> 20) + ". Lower the BER, or use --device cpu.");
    }
    if (bytes > scratch_bytes_) {
      device_.wait();  // Kernels in the queue may still use the old space.
      scratch_.reset();
      scratch_bytes_ = 0;
      const Index grown = larger(bytes, smaller(2 * bytes, limits_.slice));
      scratch_ = device_.allocate(grown);
      scratch_bytes_ = grown;
    }
    return samples;
  }

  Index bytes_for(const LayerJob& slice) const {
    Arena measuring;
    const Workspace unused(slice, limits_, measuring);
    return measuring.bytes();
  }

  void begin(const LayerJob& slice) override {
    Arena arena(scratch_.get());
    workspace_ = {slice, limits_, arena};
    device_.reuse(scratch_.get(), scratch_bytes_, arena);
  }

  // All layers of a pass have the same list, so it is copied only when it changes.
  void break_sums(LayerJob& slice) override {
    BrokenElements& broken = slice.faults.broken;
    if (!std::equal(broken_.begin(), broken_.end(), broken.numbers, broken.numbers + broken.count)) {
      device_.wait();  // Kernels in the queue may still read the old list.
      broken_.clear();
      broken_on_device_ = device_.allocate(broken.count * sizeof(Count));
      device_.copy(broken_on_device_.get(), broken.numbers, broken.count * sizeof(Count));
      broken_.assign(broken.numbers, broken.numbers + broken.count);
    }
    broken.numbers = static_cast<const Count*>(broken_on_device_.get());
    const BrokenKernel kernel{slice.batch, slice.faults, slice.tally};
    launch(kernel, kernel.threads());
  }

  SortedPlaces inject(const LayerJob& slice) override {
    const FaultLists& faults = workspace_.faults;
    launch(FaultKernel{slice, PlaceOrder(slice), faults},
           faults.lists * larger<Index>(kBlockSize, faults.room * kWarpSize));
    return {};  // The lists stay on the device, where the check kernel finds them.
  }

  void scan(const LayerJob& slice) override {
    const Operands& operands = workspace_.operands;
    if (slice.protection.range.enabled)
      return launch(ScanKernel<true>{slice, operands}, operands.warps() * kWarpSize);
    launch(ScanKernel<false>{slice, operands}, operands.warps() * kWarpSize);
  }

  void check(const LayerJob& slice) override {
    const Recovery& recovery = workspace_.recovery;
    const Index lines = slice.batch.size() * recovery.tiling.count() * recovery.lines_in_tile();
    launch(CheckKernel{slice, workspace_.operands,
                       slice.corrupts_weights() ? workspace_.faults : FaultLists(), recovery},
           larger(lines * kWarpSize, slice.batch.size() * slice.shape().k()));
  }

  template <template <int> class Kernel, class... Arguments>
  void launch_pointwise(bool in_packs, Index values, const Arguments&... arguments) {
    if (in_packs) return launch(Kernel<kWidestPack>{arguments...}, values / kWidestPack);
    launch(Kernel<1>{arguments...}, values);
  }

  template <class Kernel>
  void launch(const Kernel& kernel, Index threads) {
    ++launches_;
    device_.launch(kernel, larger<Index>(1, divide_up<Index>(threads, kBlockSize)));
  }

  ScratchLimits limits_;
  Device device_;
  std::shared_ptr<void> scratch_;
  Index scratch_bytes_ = 0;
  Workspace workspace_;
  std::vector<Count> broken_;
  std::shared_ptr<void> broken_on_device_;
  Count launches_ = 0;
};

}  // namespace abft::gpu
