#pragma once

#include "kernels/common/gemm_view.h"

namespace abft::simd {

// Of one sample with its channels last. It gives what LibTorch's does, NaN too, without also finding places.
void max_pool(const float* x, const Axis& down, const Axis& across, int channels, float* y);

}  // namespace abft::simd
