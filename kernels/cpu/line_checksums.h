#pragma once

#include "kernels/common/gemm_view.h"

// What rows and columns of Y should add up to, as checksums[vector][line], for vectors of K sums that follow
// each other. A checksum does not depend on which others are computed with it.
namespace abft::simd {

constexpr Index kLargestSmallSums = 4096;  // Of αW: so many stay in the first cache.

// αW · Xαᵀ, where a line is a block of rows.
void tile_checksums(const double* w_sums, int row_blocks, const double* x_sums, int vectors, int k,
                    double* checksums);

// W(row, ·) · Xαᵀ
void row_checksums(const Gemm& gemm, Span rows, const double* x_sums, int vectors, double* checksums);

// αW · X(·, column)
void column_checksums(const Gemm& gemm, Span columns, const double* w_sums, int vectors, double* checksums);

}  // namespace abft::simd
