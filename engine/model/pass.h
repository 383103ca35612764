#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/abft/quantisation.h"
#include "engine/common/progress.h"
#include "kernels/common/layer_job.h"

namespace abft {

class ProductMemory;
struct Slots;

// All that a batch needs in order to go on from just before a layer. Never changed once made.
struct Activations {
  static constexpr int kInput = -1;

  int layer = kInput;
  std::shared_ptr<const Slots> tensors;
  std::size_t bytes = 0;
};

// A layer's Y for the images of a pass, before bias and norm, with each image's values together.
struct HostOutput {
  std::span<float> values;
  OutputView layout;  // For its strides.
};

// What to do with a layer's output. A layer may have several tasks, or none. The first gives its format.
struct LayerTask {
  int layer = 0;
  FaultSettings faults;
  Protection protection;
  Surveying surveying = Surveying::none;
  bool moments = false;
  Quantisation quantisation;  // In int8. Without one, `faults.scales` are the scales themselves.

  std::function<void(const HostOutput&)> touch;  // Optional, and last. It may change the values.
};

// Of a layer's outputs, with the extents of X, and of a W that is an activation.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;
  double lowest = 0;
  double highest = 0;
  Extent weight;
  Extent input;

  Moments& operator+=(const Moments& other) {
    return *this = {
               count + other.count,
               sum + other.sum,
               squares + other.squares,
               smaller(lowest, other.lowest),
               larger(highest, other.highest),
               {smaller(weight.lowest, other.weight.lowest), larger(weight.highest, other.weight.highest)},
               {smaller(input.lowest, other.input.lowest), larger(input.highest, other.input.highest)}};
  }
};

// One batch on its way through the model.
struct Pass {
  Activations from;
  Index first_image = 0;             // The data set's index of the image in slot 0.
  Span images;                       // The slots that hold images rather than padding.
  std::span<const LayerTask> tasks;  // In the order of their layers.
  std::uint32_t trial = 0;
  std::span<const int> keep;  // The layers before which activations are kept.
  Monitor monitor;
  std::uint64_t idle = 0;  // A bit for each of those images that is left out. Its logits are then of no use.
  ProductMemory* memory = nullptr;  // Shared with other passes over this batch.
  int remembered_layers = 0;        // From the first on: those whose products it leaves there.
};

// The reports have one entry for each task, which stays zero where the pass began after its layer.
struct PassResult {
  std::vector<float> logits;  // A row for each image.
  std::vector<Tally> tallies;
  std::vector<Survey> surveys;  // Empty if no task asks for one.
  std::vector<Moments> moments;
  std::vector<Activations> kept;
  std::vector<float> fp32_logits;  // A study adds these to the clean run of another format.
  int launches_per_layer = 0;      // The most that a layer took, beside its library GEMM. The CPU has none.
};

}  // namespace abft
