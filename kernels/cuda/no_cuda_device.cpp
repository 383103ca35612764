#include "kernels/cuda/cuda_device.h"

namespace abft {

bool has_cuda_device() { return false; }

std::unique_ptr<Backend> make_cuda_backend(void* /*stream*/) {
  throw UnusableGpu(
      "this build has no CUDA kernels. Install an nvcc that suits your compiler, and build again");
}

}  // namespace abft
