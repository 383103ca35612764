#pragma once

#include <functional>
#include <map>

#include "engine/common/progress.h"
#include "engine/model/card.h"
#include "engine/model/torch.h"

namespace abft {

using NamedTensors = std::map<std::string, at::Tensor>;

// A model as an importer leaves it: ATen calls that turn a batch of images into logits, on the CPU.
struct Program {
  Card card;
  NamedTensors weights;
  std::function<at::Tensor(const Program& self, const at::Tensor& images)> forward;
  int fixed_batch = 0;
  bool built_in = false;  // Known to keep its images apart and in order.

  at::Tensor operator()(const at::Tensor& images) const { return forward(*this, images); }
};

// Floating-point weights of any width run as fp32.
inline at::Tensor as_fp32(const at::Tensor& tensor) {
  return tensor.is_floating_point() ? tensor.to(at::kFloat) : tensor;
}

Program import_safetensors(const Path& path);
Program import_exported_program(const Path& path);
Program import_torchscript(const Path& path);

}  // namespace abft
