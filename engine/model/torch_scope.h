#pragma once

#include "engine/model/model_info.h"
#include "engine/model/torch.h"

namespace abft {

// Has to be open around all use of LibTorch. Each batch then runs on one thread, which keeps results the same
// at any thread count.
class TorchScope {
 public:
  TorchScope();

 private:
  c10::InferenceMode inference_;
};

// For work that needs both LibTorch and our kernels.
DeviceChoice choose_device(Device wanted);

// The simulator's tensors are on the host.
inline at::Device tensors_on(Device device) {
  return device == Device::cuda ? at::Device(at::kCUDA, 0) : at::kCPU;
}

}  // namespace abft
