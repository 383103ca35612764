#pragma once

#include "engine/model/graph/graph.h"
#include "engine/model/pass.h"

// Runs a traced model, with faults and protection at each GEMM.
namespace abft {

struct Slots {
  std::vector<std::pair<Slot, at::Tensor>> alive;
};

// Runs a graph on one device, and hands each GEMM to the back end before anything else reads it.
class Runner {
 public:
  Runner(Graph graph, Device device);

  std::vector<Layer> layers() const;
  const GemmNode& node_of(int layer) const { return kernel_of(layer).node(); }
  Activations input(const at::Tensor& samples) const;
  PassResult run(const Pass& pass) const;

 private:
  class Execution;

  struct Step {
    std::variant<Call, std::unique_ptr<GemmKernel>> work;
    std::vector<Slot> outputs;
    std::vector<Slot> released;  // Read here for the last time, or never read.
    int layer = -1;
  };

  const GemmKernel& kernel_of(int layer) const {
    return *std::get<std::unique_ptr<GemmKernel>>(steps_[step_of_layer_[layer]].work);
  }

  int batch_;
  Device device_;
  Slot output_;
  bool predicts_tokens_;
  std::vector<at::Tensor> constants_;  // By slot.
  std::vector<Step> steps_;
  std::vector<std::size_t> step_of_layer_;
  std::unique_ptr<Backend> gpu_backend_;  // Otherwise each thread has a back end of its own.
};

}  // namespace abft
