#include "kernels/backend.h"

namespace abft {

std::unique_ptr<Backend> make_torch_cuda_backend() { return nullptr; }

}  // namespace abft
