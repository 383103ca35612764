#pragma once

#include "kernels/common/broken_sums.h"
#include "kernels/common/layer_job.h"
#include "kernels/cuda/cooperation.h"

// Gives a thread to each output whose running sum passes a broken element.
namespace abft::gpu {

struct BrokenKernel {
  struct Shared {
    Tally tally;
  };
  static constexpr bool kCooperative = false;

  GemmBatch batch;
  FaultSettings faults;
  Tally* tally;

  ABFT_HD Index outputs_each() const { return faults.broken.most_outputs(batch.first.shape); }
  ABFT_HD Index threads() const { return batch.size() * faults.broken.count * outputs_each(); }

  ABFT_DEVICE void operator()(Shared& shared) const {
    with_block_tally(shared.tally, *tally, [&] {
      Count hits = 0;
      share_among_groups(1, threads(), [&](Index item) {
        const Index lattice = item / outputs_each();
        const Lattice outputs =
            faults.broken.outputs_of(static_cast<int>(lattice % faults.broken.count), batch.first.shape);
        if (item % outputs_each() >= outputs.size()) return;
        const int row = outputs.row(item % outputs_each());
        const int column = outputs.column(item % outputs_each());
        const Gemm gemm = batch[lattice / faults.broken.count];
        BrokenSum running(gemm, faults, row, column);
        running.add_until(gemm.shape.k());
        gemm.output(row, column) = as_output(faults, running.sum);
        hits += faults.broken.steps_of(row, column).count_below(gemm.shape.k());
      });
      add_to(shared.tally.flips, hits);
    });
  }
};

}  // namespace abft::gpu
