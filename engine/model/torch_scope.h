#pragma once

#include "engine/model/model_info.h"
#include "engine/model/torch.h"

// Prepares a thread and a device for LibTorch.
namespace abft {

// Has to be open around all use of LibTorch. It turns gradients and TF32 off, and keeps LibTorch to the
// calling thread, without a change to the process's settings.
class TorchScope {
 public:
  TorchScope();

 private:
  c10::InferenceMode inference_;
  at::NoTF32Guard exact_;
};

// For work that needs both LibTorch and our kernels.
DeviceChoice choose_device(Device wanted);

// The simulator's tensors are on the host.
inline at::Device tensors_on(Device device) {
  return device == Device::cuda ? at::Device(at::kCUDA, 0) : at::kCPU;
}

// As at::empty, for a tensor that may be large enough for page faults to matter.
at::Tensor large_tensor(at::IntArrayRef sizes, const at::TensorOptions& options);

}  // namespace abft
