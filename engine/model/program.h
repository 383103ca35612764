#pragma once

#include <functional>
#include <map>

#include "engine/common/progress.h"
#include "engine/model/card.h"
#include "engine/model/torch.h"

// Gives all importers one form for their result.
namespace abft {

using NamedTensors = std::map<std::string, at::Tensor>;

// A model as an importer leaves it: ATen calls that turn a batch of images into logits, on the CPU.
struct Program {
  using Forward = std::function<at::Tensor(const Program& self, const at::Tensor& images)>;

  Card card;
  NamedTensors weights;
  Forward forward;
  // Only for a program that holds on to tensors of its own: a `forward` that uses these weights instead.
  std::function<Forward(const NamedTensors& weights, at::Device device)> rebind;
  int fixed_batch = 0;
  bool built_in = false;  // Known to keep its images apart and in order.

  at::Tensor operator()(const at::Tensor& images) const { return forward(*this, images); }

  // A copy that runs on a device, with its convolutions' weights in this layout.
  Program on(at::Device device, at::MemoryFormat layout) const {
    Program moved = *this;
    for (auto& [name, weight] : moved.weights) {
      weight = weight.to(device);
      if (weight.dim() == 4) weight = weight.contiguous(layout);
    }
    if (rebind) moved.forward = rebind(moved.weights, device);
    return moved;
  }
};

// Floating-point weights of any width run as fp32.
inline at::Tensor as_fp32(const at::Tensor& tensor) {
  return tensor.is_floating_point() ? tensor.to(at::kFloat) : tensor;
}

Program import_safetensors(const Path& path);
Program import_exported_program(const Path& path);
Program import_torchscript(const Path& path);

}  // namespace abft
