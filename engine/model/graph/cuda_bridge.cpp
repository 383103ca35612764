#include <c10/cuda/CUDAStream.h>

#include "kernels/backend.h"

namespace abft {

std::unique_ptr<Backend> make_torch_cuda_backend() {
  return make_cuda_backend(c10::cuda::getCurrentCUDAStream().stream());
}

}  // namespace abft
