#pragma once

#include <span>

#include "kernels/common/gemm_view.h"

// The steps between a language model's GEMMs that are bound by the exponential. They give what LibTorch's do,
// up to round-off and with the same Inf and NaN, in a third of the time.
namespace abft::simd {

// The form with tanh.
void gelu(std::span<const float> from, float* to);

// Of scale × scores, in place. All outside `visible` count as −∞, whatever they hold.
void softmax(std::span<float> scores, Span visible, float scale);

void log_softmax(std::span<const float> from, float* to);

}  // namespace abft::simd
