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
  bool may_take_other_batches = false;  // Than its fixed one. That is tried, and proved against it.
  bool built_in = false;                // Known to keep its images apart and in order.
  bool is_quantised = false;
  bool fixed_length = false;  // Of a model of text: it takes only as many tokens as its card says.
  std::vector<Path> files;    // That it read beside its own.
  std::vector<std::string> notes;

  at::Tensor operator()(const at::Tensor& images) const {
    std::vector<std::int64_t> sizes = card.preprocessing.shape;
    sizes.insert(sizes.begin(), images.size(0));
    const at::Tensor outputs = forward(*this, sizes.size() > 1 ? images.reshape(sizes) : images);
    // A model that squeezes its outputs loses the axis of a batch of one.
    const bool lost_batch =
        images.size(0) == 1 && fixed_batch <= 1 && outputs.dim() < 2 && outputs.numel() != outputs.dim();
    return lost_batch ? outputs.unsqueeze(0) : outputs;
  }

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

// Takes the batch and the samples' shape from those of the model's input. An axis of any length is negative.
void state_input(Program& program, const std::vector<std::int64_t>& shape);

// Weights for a built-in architecture. Where the card names none, their names and shapes tell it.
Program built_in_program(NamedTensors weights, Card card);

Program import_checkpoint(const std::vector<Path>& shards, const std::optional<Card>& card,
                          const ModelSource& source);
Program import_onnx(const Path& path, const Card& card);
Program import_exported_program(const Path& path);
Program import_torchscript(const Path& path);

}  // namespace abft
