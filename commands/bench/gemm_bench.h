#pragma once

#include "engine/common/progress.h"
#include "engine/model/model_info.h"

// Measures how much protection slows down one large GEMM.
namespace abft {

struct GemmTiming {
  double gemm_seconds = 0;
  double slowdown = 0;  // The checks' time over the GEMM's.
};

// A square fp32 GEMM with no faults under `block-approx`, on one core or on the GPU.
GemmTiming time_protected_gemm(int side, Device device, const Monitor& monitor);

}  // namespace abft
