#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

// Turns CUDA's error codes into exceptions.
namespace abft {

struct CudaError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw CudaError(std::string("CUDA: ") + cudaGetErrorString(status));
}

}  // namespace abft
