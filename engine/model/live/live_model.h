#pragma once

#include "engine/model/model.h"

// Runs the GEMMs of a model that another program calls, with no graph: they are taken from LibTorch's
// dispatcher as they come. So the model may branch, keep state and change its shapes.
namespace at {
class Tensor;
}

namespace abft {

// The memory of one of the model's parameters or buffers.
struct NamedMemory {
  std::string name;
  std::uintptr_t begin = 0;
  std::size_t bytes = 0;
};

// What the program knows of one call of its model.
struct LiveCall {
  int samples = 1;
  bool is_of_text = false;
};

// What one layer did in one call.
struct LiveReport {
  int layer = 0;
  GemmShape shape;
  int samples = 0;
  PassResult found;  // By action.
  double own_operations = 0;
};

// Checks one GEMM Y = W·X, may change Y, and returns the operations that this took.
using OwnMethod = std::function<double(const std::string& layer, const at::Tensor& w, const at::Tensor& x,
                                       const at::Tensor& y)>;

// What to do in a call, and who hears of it.
struct LivePlan {
  Index first_sample = 0;
  std::uint32_t trial = 0;
  std::function<std::vector<LayerAction>(int index, const Layer& as_called)> actions_for;
  std::function<void(const LiveReport&)> hear;
  OwnMethod own_method;  // Optional.
};

// One thread uses it at a time.
class LiveModel final : public ModelLayers {
 public:
  // With `automatic`, each GEMM runs where its tensors are.
  LiveModel(std::vector<NamedMemory> weights, bool predicts_tokens, Device device);
  ~LiveModel() override;

  // `forward` runs the model on this thread.
  void call(const LiveCall& call, const LivePlan& plan, const std::function<void()>& forward);

  // The innermost module that is running, as in "encoder.layer.0". It names layers whose weight does not.
  void set_module(std::string path);

  // It lists the layers that have run so far, each with its largest shape.
  const ModelInfo& info() const override;
  std::vector<float> largest_weights(int layer, std::span<const int> smoothing_shifts) const override;
  std::vector<float> largest_weights_by_input(int layer) const override;

  // Whether a product has turned out to have another name than it was given, since this was last asked. All
  // layers are then forgotten, and get their right names in the next call.
  bool forget_misnamed_layers();
  void forget_uncovered();

 private:
  class Execution;
  std::unique_ptr<Execution> execution_;
};

}  // namespace abft
