// Trains a demo model on Fashion-MNIST, from the config.json in its folder:
//   abft-train-demo TRAINING-IMAGES MODEL-FOLDER EPOCHS
#include <torch/optim/adamw.h>

#include <iostream>
#include <numbers>

#include "engine/data/dataset.h"
#include "engine/model/architectures/scope.h"
#include "engine/model/import/safetensors.h"
#include "engine/model/preprocess.h"

namespace abft {
namespace {

constexpr std::int64_t kBatch = 128;
constexpr double kPeakRate = 3e-3;

class GrowingWeights final : public Weights {
 public:
  bool has(const std::string& name) const override {
    return name.ends_with("qkv.bias") || tensors.contains(name);
  }
  bool training() const override { return true; }

  at::Tensor get(const std::string& name, at::IntArrayRef shape, Start start) override {
    at::Tensor& tensor = tensors[name];
    if (tensor.defined()) return tensor;
    tensor = start == Start::ones || start == Start::running_variance ? at::ones(shape) : at::zeros(shape);
    if (start == Start::small) tensor.normal_(0, 0.02);
    if (start == Start::fan_in) tensor.normal_(0, 1 / std::sqrt(tensor[0].numel()));
    if (start < Start::running_mean) trained.push_back(tensor.requires_grad_());
    return tensor;
  }

  NamedTensors tensors;
  std::vector<at::Tensor> trained;
};

at::Tensor load_images(const Dataset& data, const Preprocessing& steps) {
  const at::Tensor images = at::empty({data.size, steps.size.channels, steps.size.height, steps.size.width});
  for (std::int64_t index = 0; index < data.size; ++index)
    preprocess(data.load(index, steps.size.channels), steps, images[index]);
  return images;
}

// A linear warm-up, then half a cosine.
double rate_at(double progress) {
  return kPeakRate * std::min(progress / 0.1, (1 + std::cos(std::numbers::pi * progress)) / 2);
}

void train(const std::string& data_name, const Path& folder, int epochs) {
  at::manual_seed(1);
  const Dataset data = open_dataset(data_name);
  const Card card = read_card(read_json(folder / "config.json"));
  const Architecture network = architecture_for(card);
  const at::Tensor images = load_images(data, card.preprocessing);
  const at::Tensor labels = at::tensor(data.labels.values).to(at::kLong);
  GrowingWeights weights;
  network(Scope(weights), images.slice(0, 0, kBatch));
  torch::optim::AdamW optimiser(weights.trained, torch::optim::AdamWOptions().weight_decay(0.05));

  const std::int64_t steps = data.size / kBatch;
  for (int epoch = 0; epoch < epochs; ++epoch) {
    const at::Tensor order = at::randperm(data.size, at::kLong);
    double total_loss = 0;
    for (std::int64_t step = 0; step < steps; ++step) {
      const at::Tensor chosen = order.narrow(0, step * kBatch, kBatch);
      const at::Tensor batch = images.index_select(0, chosen);
      optimiser.param_groups().front().options().set_lr(
          rate_at((epoch + static_cast<double>(step + 1) / static_cast<double>(steps)) / epochs));
      optimiser.zero_grad();
      const at::Tensor loss = at::cross_entropy_loss(
          network(Scope(weights), step % 2 == 0 ? batch : batch.flip(3)), labels.index_select(0, chosen));
      loss.backward();
      optimiser.step();
      total_loss += loss.item<double>();
    }
    std::cerr << "epoch " << epoch + 1 << ": loss " << total_loss / static_cast<double>(steps) << '\n';
  }
  write_safetensors(folder / "model.safetensors", weights.tensors);
}

}  // namespace
}  // namespace abft

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("Usage: abft-train-demo TRAINING-IMAGES MODEL-FOLDER EPOCHS");
  abft::train(argv[1], argv[2], std::stoi(argv[3]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
