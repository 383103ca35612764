#pragma once

#include <memory>

#include "kernels/common/number_format.h"
#include "kernels/convolution.h"

// The CPU's ways to compute a clean GEMM.
namespace abft {

// oneDNN's.
std::unique_ptr<Convolution> make_direct_convolution(const Convolution::Form& form, const float* w);

// oneDNN's, for operands that int8 holds at these scales.
std::unique_ptr<Convolution> make_int8_convolution(const Convolution::Form& form, const float* w,
                                                   Scales scales);
bool multiplies_integers_exactly(const GemmShape& shape, Scales scales);

// oneDNN's, for GEMMs whose W is an activation. In W and X one of the two steps is 1, and Y is row by row.
void multiply_activations(const GemmBatch& batch);

// Ours, for a linear layer whose W stays where it is. It takes any number of columns.
std::unique_ptr<Convolution> make_linear_in_place(const GemmShape& shape, const float* w);

// Ours, which leaves out the zeros of X. It is for one group, with outputs in multiples of 64, channels in
// multiples of 8, and finite weights.
std::unique_ptr<Convolution> make_sparse_convolution(const Convolution::Form& form, const float* w);
bool suits_sparse_convolution(const Convolution::Form& form, const float* w);

// Winograd's F(2×2, 3×3), for an undilated, ungrouped 3×3 kernel at stride 1.
std::unique_ptr<Convolution> make_winograd_convolution(const Convolution::Form& form, const float* w);
bool winograd_is_faster(const Convolution::Form& form);

}  // namespace abft
