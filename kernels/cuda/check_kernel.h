#pragma once

#include "kernels/cuda/recovery.h"

// Folds the scan's sums, tests each GEMM against T1, and recovers those that raise an alarm, in one launch.
// Without an alarm it reads neither X nor Y.
namespace abft::gpu {

struct CheckKernel {
  // From this many terms on, a GEMM's test gets a block rather than a warp.
  static constexpr int kTermsForBlock = 1024;

  struct Totals {
    double checksum;
    double output_sum;
    double largest_x_sum;
    double largest_w_sum;
  };
  struct Shared {
    Tally tally;
    WarpSlots<Totals> totals;
  };
  static constexpr bool kCooperative = true;

  LayerJob job;
  Operands operands;
  FaultLists stored;  // Empty, unless the faults are in stored weights.
  Recovery recovery;

  ABFT_DEVICE void operator()(Shared& shared) const {
    with_block_tally(shared.tally, *job.tally, [&] {
      if (thread_in_grid() == 0) recovery.lengths->alarms = 0;
      operands.x.fold_patches();
      operands.y.fold_patches();
      operands.w.fold_patches();
      sync_grid();
      if (job.has_faulty_checks()) {
        share_among_groups(kWarpSize, job.batch.size() * (operands.w.sums ? 2 : 1),
                           [&](Index vector) { disturb(vector, shared.tally); });
        sync_grid();
      }
      const int threads = job.shape().k() + job.shape().m >= kTermsForBlock ? kBlockSize : kWarpSize;
      share_among_groups(threads, job.batch.size(), [&](Index gemm) { test(gemm, threads, shared); });
      sync_grid();
      Recovering(job, operands, stored, recovery, shared.tally).run();
    });
  }

 private:
  // All Xαᵀ come first, and then the αW of activations.
  ABFT_DEVICE void disturb(Index vector, Tally& tally) const {
    const bool of_x = vector < job.batch.size();
    const Index gemm = of_x ? vector : vector - job.batch.size();
    disturb_vector<Warp>(counting_into(tally, job, gemm), of_x ? CheckSum::inputs : CheckSum::weights,
                         Check::Level::gemm, whole_of(job.shape()),
                         (of_x ? operands.x : operands.w).sums_of(gemm), true);
  }

  ABFT_DEVICE void test(Index gemm, int threads, Shared& shared) const {
    const GemmShape& shape = job.shape();
    const double* w_sums = whole_w_sums(job, operands, gemm);
    const double* x_sums = operands.x.sums_of(gemm);
    const double* row_sums = operands.y.sums_of(gemm);
    const auto join = [](Totals a, Totals b) {
      return Totals{a.checksum + b.checksum, a.output_sum + b.output_sum,
                    larger_magnitude(a.largest_x_sum, b.largest_x_sum),
                    larger_magnitude(a.largest_w_sum, b.largest_w_sum)};
    };
    const int member = thread_in_block() % threads;
    Totals totals{};
    for (int at = member; at < shape.k(); at += threads)
      totals = join(totals, {w_sums[at] * x_sums[at], 0, x_sums[at], shape.fixed_weight ? 0 : w_sums[at]});
    for (int row = member; row < shape.m; row += threads) totals.output_sum += row_sums[row];
    totals = warp_reduce(totals, join);
    if (threads == kBlockSize) totals = fold_warps(totals, join, shared.totals);
    if (member >= kWarpSize) return;

    const Detection found{
        {totals.checksum, totals.output_sum}, w_sums, x_sums, totals.largest_x_sum, totals.largest_w_sum};
    const CheckReason why{detect<Warp>(counting_into(shared.tally, job, gemm), found),
                          job.surveys_lines(gemm)};
    if (why.any() && Warp::leads()) recovery.alarms[fetch_add(recovery.lengths->alarms, 1)] = {gemm, why};
  }
};

}  // namespace abft::gpu
