#pragma once

#include <stdexcept>

#include "kernels/backend.h"

// The back end for NVIDIA's GPUs. A build without nvcc has the same functions, and never finds a GPU.
namespace abft {

// A GPU is there, but cannot be trusted with the work. The message says why.
struct UnusableGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Whether this build has the kernels, and the machine a GPU. Throws UnusableGpu if the driver is too old.
bool has_cuda_device();

// Queues its work on a cudaStream_t of the current device. Before a device's first use, the kernels are
// compared with the CPU's. Throws UnusableGpu if they differ, if the card is too old, or if there is none.
std::unique_ptr<Backend> make_cuda_backend(void* stream);

}  // namespace abft
