#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace abft {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

}  // namespace abft
