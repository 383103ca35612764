#include "engine/model/torch_scope.h"

#include <ATen/Parallel.h>
#include <malloc.h>

#include "engine/common/error.h"
#include "engine/model/graph/runner.h"

namespace abft {
namespace {

void configure_process() {
  // Otherwise every large activation is mapped, faulted in and unmapped again.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 64 << 20);
  at::set_num_threads(1);
  at::globalContext().setAllowTF32CuDNN(false);
  at::globalContext().setAllowTF32CuBLAS(false);
  at::globalContext().setDeterministicCuDNN(true);
}

}  // namespace

TorchScope::TorchScope() {
  static std::once_flag configured;
  std::call_once(configured, configure_process);
  at::internal::lazy_init_num_threads();
}

at::Device choose_device(Device wanted) {
  if (wanted == Device::cpu) return at::kCPU;
  const bool has_gpu = at::hasCUDA() && at::getNumGPUs() > 0;
  if (has_gpu && make_torch_cuda_backend()) return {at::kCUDA, 0};
  if (wanted == Device::automatic) return at::kCPU;
  throw InputError(has_gpu ? "--device cuda: this build has no CUDA kernels. Install nvcc and run ./run "
                             "again, or use --device cpu."
                           : "--device cuda: LibTorch finds no GPU, or is a CPU build. Use --device cpu.");
}

}  // namespace abft
