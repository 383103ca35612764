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

at::Device choose_device(Device wanted);

}  // namespace abft
