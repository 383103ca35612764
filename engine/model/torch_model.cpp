#include "engine/model/torch_model.h"

#include "engine/common/workers.h"
#include "engine/model/preprocess.h"
#include "engine/model/torch_scope.h"

namespace abft {
namespace {

class TorchModel final : public Model {
 public:
  TorchModel(ModelInfo info, Program program, Runner runner)
      : info_(std::move(info)), program_(std::move(program)), runner_(std::move(runner)) {}

  const ModelInfo& info() const override { return info_; }

  Activations prepare(Span slots, const std::function<Image(int slot)>& load, int threads) const override {
    const TorchScope scope;
    if (info_.lengths_vary())
      return runner_.input(at::tensor(std::get<std::vector<float>>(load(0).pixels)).view({1, 1, 1, -1}));
    const ImageSize& size = info_.input;
    // From pinned memory, the copy to a GPU joins the queue and does not hold this thread up.
    const at::TensorOptions memory = at::TensorOptions().pinned_memory(info_.device == Device::cuda);
    const at::Tensor batch =
        at::empty({info_.batch, size.height, size.width, size.channels}, memory).permute({0, 3, 1, 2});
    batch.slice(0, 0, slots.begin).zero_();
    batch.slice(0, slots.end).zero_();
    parallel_for(slots.size(), threads, [&](Index place) {
      const TorchScope of_worker;
      const int slot = slots.begin + static_cast<int>(place);
      preprocess(load(slot), program_.card.preprocessing, batch[slot]);
    });
    return runner_.input(batch);
  }

  PassResult run(const Pass& pass) const override {
    const TorchScope scope;
    return runner_.run(pass);
  }

  std::vector<float> largest_weights(int layer, std::span<const int> smoothing_shifts) const override {
    const TorchScope scope;
    return largest_by_output(runner_.node_of(layer).weight, smoothing_shifts);
  }

  std::vector<float> largest_weights_by_input(int layer) const override {
    const TorchScope scope;
    return largest_by_input(runner_.node_of(layer).weight);
  }

  std::vector<float> pixels_of(const Activations& input) const override {
    const TorchScope scope;
    return values_of(input.tensors->alive.front().second);
  }

  std::vector<float> run_baseline(const Activations& input, Baseline baseline) const override {
    const TorchScope scope;
    const at::Tensor& images = input.tensors->alive.front().second;
    const Program& program = baseline_for(baseline, images.device());
    return values_of(program(baseline == Baseline::eager ? images.contiguous() : images.clone()));
  }

 private:
  const Program& baseline_for(Baseline baseline, at::Device device) const {
    const std::scoped_lock lock(mutex_);
    if (baselines_.contains(baseline)) return baselines_[baseline];
    const bool channels_last = baseline == Baseline::channels_last;
    return baselines_[baseline] = program_.on(
               device, channels_last ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
  }

  ModelInfo info_;
  Program program_;
  Runner runner_;
  mutable std::mutex mutex_;
  mutable std::map<Baseline, Program> baselines_;
};

}  // namespace

std::shared_ptr<const Model> make_torch_model(ModelInfo info, Program program, Runner runner) {
  return std::make_shared<const TorchModel>(std::move(info), std::move(program), std::move(runner));
}

}  // namespace abft
