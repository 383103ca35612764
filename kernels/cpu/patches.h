#pragma once

#include <span>

#include "kernels/cpu/simd.h"

// The values that faults hit within single elements of Y, many at a time.
namespace abft::simd {

// One step in the computation of an element.
struct Operation {
  int row;
  int column;
  int k;
};

// As ElementTerms has them: each operation's product, and its running sum.
void terms(const Gemm& gemm, std::span<const Operation> operations, double* values);
void running_sums(const Gemm& gemm, std::span<const Operation> operations, double* values);

// The CPU's inner loops, for the code that it shares with the GPU.
struct Math : Loops {
  static double running_sum(const Gemm& gemm, int row, int column, int k) {
    const Operation operation{row, column, k};
    double value = 0;
    running_sums(gemm, {&operation, 1}, &value);
    return value;
  }
};

}  // namespace abft::simd
