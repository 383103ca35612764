#pragma once

#include <vector>

#include "kernels/common/gemm_view.h"

namespace abft {

// αW over some rows: K values.
void sum_weight_rows(const Gemm& gemm, Span rows, double* sums);

// Xαᵀ over some columns: K values.
void sum_input_columns(const Gemm& gemm, Span columns, double* sums);

// Xαᵀ over all columns, reading each pixel once: pixels that lie under the same set of taps are summed
// together, and each such sum is added to its taps. Nothing is subtracted, so a huge value stays local.
class WindowSums {
 public:
  explicit WindowSums(const GemmShape& shape);

  // Adds `channels` channels to sums[tap × tap_step + channel].
  void add(const InputView& x, int channels, double* sums, Index tap_step);

 private:
  // Inputs `first`, `first + stride`, ... of one axis, which the same taps cover.
  struct Run {
    int first;
    int count;
    std::vector<int> taps;
  };
  static std::vector<Run> runs_of(const Axis& axis);

  GemmShape shape_;
  std::vector<Run> vertical_;
  std::vector<Run> horizontal_;
  std::vector<double> patch_;
};

}  // namespace abft
