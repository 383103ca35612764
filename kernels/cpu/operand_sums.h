#pragma once

#include <vector>

#include "kernels/common/gemm_view.h"
#include "kernels/cpu/scratch.h"

// Sums W over its rows and X over its columns, which checksums are made from.
namespace abft {

// αW over some rows: K values.
void sum_weight_rows(const Gemm& gemm, Span rows, double* sums);

// The X of a depthwise GEMM has too few channels to fill a vector, and each lies in a cache line of its own.
// Written out as a K×N matrix, it is summed along its rows instead.
class Unfolding {
 public:
  static bool pays_for(const GemmShape& shape) {
    return shape.gemms > 1 && shape.taps() > 1 && shape.channels < 8;
  }

  // A plain GEMM with only its X, valid until the next call.
  Gemm of(const Gemm& gemm);

 private:
  std::vector<float> plane_;
  std::vector<float> matrix_;
};

// Xαᵀ for one block of columns after another. A stretch of an input row lies under several rows of taps, and
// is summed once for all of them.
class BlockSums {
 public:
  void start(const Gemm& gemm, int block);
  const double* sum(const Gemm& gemm, Span columns);  // K values, valid until the next call.

 private:
  const double* stretch(const Gemm& gemm, int input_row, Span outputs);

  int block_ = 1;
  int padded_rows_ = 1;
  // By place in the row and then by input row, so that a block's rows of taps follow each other.
  std::vector<Span> known_;
  AlignedSums known_sums_;
  AlignedSums total_;
};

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
  AlignedSums patch_;
};

}  // namespace abft
