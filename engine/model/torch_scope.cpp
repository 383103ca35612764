#include "engine/model/torch_scope.h"

#include <ATen/Parallel.h>
#include <omp.h>

#include "kernels/cpu/huge_pages.h"
#include "kernels/cuda/cuda_device.h"

namespace abft {
namespace {

// LibTorch has kernels of its own, which may not suit the card or the driver either.
bool finds_gpu_for_models() {
  if (!at::hasCUDA() && has_cuda_device())
    throw UnusableGpu(
        "this LibTorch cannot use the GPU. Delete the folder build and start again, to get one that can");
  if (!finds_gpu_for_kernels()) return false;
  try {
    const at::Tensor ones = at::ones({2, 2}, at::kCUDA);
    if (at::mm(ones, ones).sum().item<float>() == 8) return true;
  } catch (const c10::Error& error) {
    const std::string cause = error.what_without_backtrace();
    throw UnusableGpu("LibTorch does not run on this GPU (" + cause.substr(0, cause.find('\n')) + ')');
  }
  throw UnusableGpu("LibTorch multiplies wrongly on this GPU");
}

}  // namespace

TorchScope::TorchScope() {
  at::internal::lazy_init_num_threads();
  omp_set_num_threads(1);
}

at::Tensor large_tensor(at::IntArrayRef sizes, const at::TensorOptions& options) {
  at::Tensor tensor = at::empty(sizes, options);
  if (tensor.is_cpu()) prefer_huge_pages(tensor.data_ptr(), tensor.nbytes());
  return tensor;
}

DeviceChoice choose_device(Device wanted) { return choose_device(wanted, finds_gpu_for_models); }

}  // namespace abft
