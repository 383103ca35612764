#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/simd.h"

// Sums over the patches of X that single elements and lines of Y read, many at a time.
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

// αW · X(·, column), for each of the columns.
void column_checksums(const Gemm& gemm, Span columns, const double* w_sums, double* checksums);

// W(row, ·) · Xαᵀ for several Xαᵀ that follow each other, as checksums[vector][row]. W is read once, and a
// checksum does not depend on what it is computed with.
void row_checksums(const Gemm& gemm, Span rows, const double* x_sums, int vectors, double* checksums);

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
