#pragma once

#include "kernels/common/number_format.h"

// The work around a GEMM that takes each value by itself.
namespace abft {

// Values that lie in rows, the rows in matrices, and the matrices in groups. With no `length` they are dense.
struct Scattered {
  int length = 0;
  int rows = 1;
  int matrices = 1;
  Index row_step = 0;
  Index matrix_step = 0;
  Index group_step = 0;

  ABFT_HD Index offset_of(Index value) const {
    if (length == 0) return value;
    const Index row = value / length;
    const Index matrix = row / rows;
    return matrix / matrices * group_step + matrix % matrices * matrix_step + row % rows * row_step +
           value % length;
  }
};

// Multiplies values by a factor, rounds them to an encoding, and writes them densely. `to` may be a dense
// `from`.
struct Rounding {
  const float* from = nullptr;
  float* to = nullptr;
  Index count = 0;
  Encoding encoding;
  Scattered source;
  float factor = 1;
};

// What follows a GEMM in most networks: y = relu(y × scale + shift + residual), per channel.
struct Finish {
  const float* scale = nullptr;
  const float* shift = nullptr;
  const float* residual = nullptr;  // Optional; laid out like y.
  bool relu = false;
};

}  // namespace abft
