#pragma once

#include "engine/data/dataset.h"
#include "engine/model/model_info.h"
#include "engine/model/pass.h"

// Opens models, and is all that the rest of the engine sees of LibTorch.
namespace abft {

struct Program;

// How plain LibTorch runs a model, for comparison.
enum class Baseline : std::uint8_t { eager, channels_last };

// What calibration has to know of a network, however that is run.
class ModelLayers {
 public:
  virtual ~ModelLayers() = default;

  virtual const ModelInfo& info() const = 0;

  // The largest magnitude in each output channel of a layer's weight. There are none where W is an
  // activation. A linear layer's may be smoothed first, as in a Quantisation.
  virtual std::vector<float> largest_weights(int layer, std::span<const int> smoothing_shifts) const = 0;

  // The same in each input channel of a linear layer.
  virtual std::vector<float> largest_weights_by_input(int layer) const = 0;
};

// A network ready to run. Any number of threads may use it at once; on a GPU they take turns.
class Model : public ModelLayers {
 public:
  // Loads and preprocesses the image for each of these slots of one batch. The other slots are padding.
  virtual Activations prepare(Span slots, const std::function<Image(int slot)>& load, int threads) const = 0;
  virtual PassResult run(const Pass& pass) const = 0;

  // Of a batch as `prepare` leaves it: image by image, and channel by channel.
  virtual std::vector<float> pixels_of(const Activations& input) const = 0;

  // The logits of a whole batch from the model as it was opened, with none of our graph.
  virtual std::vector<float> run_baseline(const Activations& input, Baseline baseline) const = 0;
};

// A model whose file is read. It then tells how to read the data, which in turn show the size and form of its
// input where the file does not.
class ImportedModel {
 public:
  ImportedModel(const ModelSource& source, const Monitor& monitor);
  ImportedModel(const ModelSource& source, const Program& in_memory);
  ~ImportedModel();

  const std::optional<TextInput>& text() const;

  // It can be called once.
  std::shared_ptr<const Model> make_ready(Device device, const Dataset* data, const Monitor& monitor);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// Both steps in one.
std::shared_ptr<const Model> open_model(const ModelSource& source, Device device = Device::automatic,
                                        const Dataset* data = nullptr, const Monitor& monitor = {});

}  // namespace abft
