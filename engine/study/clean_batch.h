#pragma once

#include "engine/model/model_info.h"
#include "engine/model/pass.h"

namespace abft {

// A batch's clean run. An image that meets no fault, and raises no false alarm, would only repeat it.
struct CleanBatch {
  std::vector<float> logits;
  std::vector<Peaks> peaks;  // By layer, of whole GEMMs.

  CleanBatch() = default;
  explicit CleanBatch(const PassResult& surveyed);

  // As the bits of `Pass::idle`.
  std::uint64_t images_left_alone(const Pass& pass, const ModelInfo& model) const;

  // Adds what the idle images would have given.
  void fill_in(PassResult& result, const Pass& pass, const ModelInfo& model) const;
};

// Whether enough images are left alone under these tasks to pay for a survey of the clean run.
bool leaves_images_alone(std::span<const LayerTask> tasks, const ModelInfo& model);

}  // namespace abft
