#pragma once

#include "engine/model/model_info.h"
#include "engine/model/pass.h"

// Skips the samples that meet no fault, which at a low BER are most of them.
namespace abft {

// A batch's clean run. A sample that meets no fault, and raises no false alarm, would only repeat it.
struct CleanBatch {
  std::vector<int> answers;
  std::vector<float> logits;  // Empty unless the run keeps them.
  std::vector<Peaks> peaks;   // By layer, of whole GEMMs.
  std::shared_ptr<const Expectation> expectation;

  CleanBatch() = default;
  explicit CleanBatch(const PassResult& surveyed);

  // With nothing counted.
  PassResult as_result(Span samples) const {
    return {answers, logits, std::vector<Tally>(peaks.size()),
            std::vector<std::uint8_t>(peaks.size() * samples.size())};
  }

  // As the bits of `Pass::idle`. `length` is as in a Task.
  std::uint64_t samples_left_alone(const Pass& pass, const ModelInfo& model, int length) const;

  // Adds what the idle samples would have given.
  void fill_in(PassResult& result, const Pass& pass, const ModelInfo& model) const;
};

// Whether enough samples are left alone under these actions to pay for a survey of the clean run.
bool leaves_samples_alone(std::span<const LayerAction> actions, const ModelInfo& model);

}  // namespace abft
