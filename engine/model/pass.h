#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/common/progress.h"
#include "engine/protection/quantisation.h"
#include "kernels/common/layer_job.h"

// Describes one run of one batch through a model: what to do at each layer, and what comes back.
namespace abft {

class ProductMemory;
struct Expectation;
struct Slots;

// All that a batch needs in order to go on from just before a layer. Never changed once made.
struct Activations {
  static constexpr int kInput = -1;

  int layer = kInput;
  std::shared_ptr<const Slots> tensors;
  std::size_t bytes = 0;
};

// A layer's Y for the samples of a pass, before bias and norm, with each sample's values together.
struct HostOutput {
  std::span<float> values;
  OutputView layout;              // For its strides.
  std::vector<Verdict> verdicts;  // Empty unless the action records them.
};

// What to do with a layer's output. A layer may have several actions, or none. The first gives its format.
struct LayerAction {
  int layer = 0;
  FaultSettings faults;
  Protection protection;
  Surveying surveying = Surveying::none;
  bool moments = false;
  Quantisation quantisation;  // In int8. Without one, `faults.scales` are the scales themselves.

  std::function<void(const HostOutput&)> output_hook;  // Optional, and last. It may change the values.
  bool records_verdicts = false;                       // For the hook, in a pass of one sample.

  std::function<void(const Gemm&)> operands_hook;    // Optional. It sees the first sample's, on the host.
  std::shared_ptr<const std::vector<Count>> broken;  // It keeps the list in `faults` alive.
};

// Of a layer's outputs, with the extents of X, and of a W that is an activation. In a language model, the
// first token of a window has outputs up to a thousand times the others', so those are kept apart, and the
// sums are of each output's distance from its token's mean.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;
  double lowest = 0;
  double highest = 0;
  Extent weight;
  Extent input;
  Extent first_token;

  Moments& operator+=(const Moments& other) {
    const auto both = [](Extent one, Extent another) {
      return Extent{smaller(one.lowest, another.lowest), larger(one.highest, another.highest)};
    };
    return *this = {count + other.count,
                    sum + other.sum,
                    squares + other.squares,
                    smaller(lowest, other.lowest),
                    larger(highest, other.highest),
                    both(weight, other.weight),
                    both(input, other.input),
                    both(first_token, other.first_token)};
  }
};

inline void raise_each(std::vector<float>& peaks, std::span<const float> more) {
  peaks.resize(std::max(peaks.size(), more.size()));
  for (std::size_t index = 0; index < more.size(); ++index)
    peaks[index] = std::max(peaks[index], more[index]);
}

// Reduces a sample's logits to its answer: the few whole numbers that scoring needs. That happens inside the
// pass, so the logits of a large vocabulary are never stored.
class LogitReader {
 public:
  virtual ~LogitReader() = default;

  virtual int answer_size() const = 0;

  // `sample` is its index in the data set. Any number of threads may call this at once.
  virtual void read(Index sample, std::span<const float> logits, std::span<int> answer) const = 0;
};

// One batch on its way through the model.
struct Pass {
  Activations from;
  Index first_sample = 0;                // The data set's index of the sample in slot 0.
  Span samples;                          // The slots that hold samples rather than padding.
  std::span<const LayerAction> actions;  // In the order of their layers.
  std::uint32_t trial = 0;
  std::span<const int> keep;  // The layers before which activations are kept.
  Monitor monitor;
  std::uint64_t idle = 0;  // A bit for each of those samples that is left out. Its logits are then of no use.
  ProductMemory* memory = nullptr;  // Shared with other passes over this batch.
  int remembered_layers = 0;        // From the first on: those whose products it leaves there.
  const LogitReader* reader = nullptr;
  bool keep_logits = true;

  // Only for a language model, whose outputs are otherwise the summaries of token_summary.h.
  bool keep_whole_logits = false;
  bool record_expectation = false;
  const Expectation* expected = nullptr;  // From a clean pass over the same samples.
};

// The reports have one entry for each action, which stays zero where the pass began after its layer.
struct PassResult {
  std::vector<int> answers;  // These two have a row for each sample, if the pass asked for them.
  std::vector<float> logits;
  std::vector<Tally> tallies;
  std::vector<std::uint8_t>
      unrepaired;               // [action][sample]: whether it met a value that could not be repaired.
  std::vector<Survey> surveys;  // Empty if no action asks for one.
  std::vector<Moments> moments;
  std::vector<std::vector<float>> input_peaks;  // With the moments of a model of text: by channel of X.
  std::shared_ptr<const Expectation> expectation;
  std::vector<Activations> kept;
  std::vector<int> fp32_answers;  // An evaluator adds these to the clean run of another format.
  int launches_per_layer = 0;     // The most that a layer took, beside its library GEMM. The CPU has none.
};

}  // namespace abft
