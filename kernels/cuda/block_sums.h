#pragma once

#include "kernels/common/checksums.h"
#include "kernels/cuda/cooperation.h"

// αW and Xαᵀ over one block of rows or columns. A thread takes one k, so neighbouring threads read
// neighbouring channels.
namespace abft::gpu {

ABFT_DEVICE double sum_of_weights(const Gemm& gemm, Span rows, int k) {
  const float* weights = gemm.weights(0, k / gemm.shape.channels) + k % gemm.shape.channels * gemm.w.channel;
  CompensatedSum sum;
  for (int row = rows.begin; row < rows.end; ++row) sum.add(weights[row * gemm.w.row]);
  return sum.value();
}

ABFT_DEVICE double sum_of_inputs(const Gemm& gemm, Span columns, int k) {
  const Axis& down = gemm.shape.vertical;
  const Axis& across = gemm.shape.horizontal;
  const int tap = k / gemm.shape.channels;
  const float* channel = gemm.x.data + k % gemm.shape.channels * gemm.x.channel;
  int v = down.input_at(columns.begin / across.outputs, tap / across.kernel);
  int output = columns.begin % across.outputs;
  CompensatedSum sum;
  for (int left = columns.size(); left > 0; --left) {
    const int h = across.input_at(output, tap % across.kernel);
    if (down.contains(v) && across.contains(h)) sum.add(channel[v * gemm.x.vertical + h * gemm.x.horizontal]);
    if (++output < across.outputs) continue;
    output = 0;
    v += down.stride;
  }
  return sum.value();
}

// For a fixed weight, once. It writes [gemm][row block][K].
struct WeightSumKernel {
  using Shared = NothingShared;
  static constexpr bool kCooperative = false;

  GemmBatch batch;
  Blocks rows;
  double* sums;

  ABFT_HD Index threads() const { return batch.size() * rows.count * batch.first.shape.k(); }

  ABFT_DEVICE void operator()(Shared& /*none*/) const {
    const int k = batch.first.shape.k();
    share_among_groups(1, threads(), [&](Index at) {
      sums[at] = sum_of_weights(batch[at / k / rows.count], rows[static_cast<int>(at / k % rows.count)],
                                static_cast<int>(at % k));
    });
  }
};

}  // namespace abft::gpu
