#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/checksum_launches.h"

namespace abft::launches {

template <class Launcher>
void round_all(Launcher& launcher, const float* from, float* to, Index count, Encoding encoding) {
  launcher.for_each(count, [=] ABFT_HD(Index index) { to[index] = rounded(encoding, from[index]); });
}

template <class Launcher>
void test_range(Launcher& launcher, LayerJob job) {
  if (job.protection.vote || job.protection.range.enabled)
    launcher.for_each(1, [=] ABFT_HD(Index /*thread*/) { charge_batch(job); });
  if (!job.protection.range.enabled) return;
  const int m = job.shape().m;
  const int n = job.shape().n();
  const bool rows_adjoin = job.batch.first.y.row == 1;  // Neighbouring threads read neighbouring values.
  launcher.for_each(job.batch.size() * m * n, [=] ABFT_HD(Index thread) {
    const Coordinates at(thread, rows_adjoin ? n : m, rows_adjoin ? m : n);
    const GemmJob one(job, at.gemm);
    const int row = rows_adjoin ? at.inner : at.middle;
    const int column = rows_adjoin ? at.middle : at.inner;
    if (!job.protection.range.passes(one.gemm.output(row, column)))
      settle_out_of_range<PlainMath>(one, row, column);
  });
}

template <class Launcher>
class LaunchingBackend final : public Backend {
 public:
  template <class... Arguments>
  explicit LaunchingBackend(Arguments... arguments) : launcher_(arguments...) {}

  void sum_weights(const Gemm& gemm, int block, double* sums) override {
    sum_weight_blocks(launcher_, GemmBatch{gemm}, Blocks(gemm.shape.m, block), nullptr, sums);
  }

  void round(const float* from, float* to, Index count, Encoding encoding) override {
    round_all(launcher_, from, to, count, encoding);
  }

  void corrupt_inputs(const LayerJob& job) override {
    inject(launcher_, job);
    launcher_.release();
  }

  void run(const LayerJob& given) override {
    LayerJob job = given;
    if (job.faults.any() && !job.corrupts_inputs()) job.stored = inject(launcher_, job);
    test_range(launcher_, job);
    if (job.needs_checksums()) {
      const Tiling tiling(job.shape(), job.protection.block);
      const OperandSums whole = sum_whole(launcher_, job);
      const Attention* attention = detect_all(launcher_, job, whole);
      examine_tiles(launcher_, job, tiling, attention, sum_blocks(launcher_, job, tiling, attention, whole));
    }
    launcher_.release();
  }

  void wait() override { launcher_.wait(); }

 private:
  Launcher launcher_;
};

}  // namespace abft::launches
