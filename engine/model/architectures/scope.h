#pragma once

#include <set>

#include "engine/model/program.h"

// Lets a built-in architecture ask for its weights by their names in a state dict.
namespace abft {

// How a weight starts out in training. The last two are statistics, which gradients do not change.
enum class Start : std::uint8_t { zeros, ones, small, fan_in, running_mean, running_variance };

// Where an architecture gets its weights: a checkpoint, or a trainer that makes them when first asked.
class Weights {
 public:
  virtual ~Weights() = default;
  virtual bool has(const std::string& name) const = 0;
  virtual at::Tensor get(const std::string& name, at::IntArrayRef shape, Start start) = 0;
  virtual bool training() const { return false; }
};

enum class Bias : std::uint8_t { none, required, if_saved };

struct ConvolutionForm {
  std::int64_t kernel = 3;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  Bias bias = Bias::none;
};

// A module, by its place in the state dict.
class Scope {
 public:
  explicit Scope(Weights& weights, std::string prefix = "")
      : weights_(&weights), prefix_(std::move(prefix)) {}

  Scope operator/(const std::string& child) const { return Scope(*weights_, prefix_ + child + '.'); }
  Scope operator/(int child) const { return *this / std::to_string(child); }
  bool has(const std::string& name) const { return weights_->has(prefix_ + name); }
  at::Tensor get(const std::string& name, at::IntArrayRef shape, Start start) const {
    return weights_->get(prefix_ + name, shape, start);
  }

  at::Tensor convolution(const at::Tensor& x, std::int64_t outputs, const ConvolutionForm& form) const {
    const at::Tensor weight = get("weight", {outputs, x.size(1), form.kernel, form.kernel}, Start::fan_in);
    return at::conv2d(x, weight, bias(outputs, form.bias), form.stride, form.padding);
  }
  at::Tensor linear(const at::Tensor& x, std::int64_t outputs, Bias wanted = Bias::required) const {
    const at::Tensor weight = get("weight", {outputs, x.size(-1)}, Start::fan_in);
    return at::linear(x, weight, bias(outputs, wanted));
  }
  at::Tensor batch_norm(const at::Tensor& x) const {
    const auto each = [&](const char* name, Start start) { return get(name, {x.size(1)}, start); };
    return at::batch_norm(
        x, each("weight", Start::ones), each("bias", Start::zeros), each("running_mean", Start::running_mean),
        each("running_var", Start::running_variance), weights_->training(), 0.1, 1e-5, false);
  }
  at::Tensor layer_norm(const at::Tensor& x, double epsilon = 1e-6) const {
    return at::layer_norm(x, {x.size(-1)}, get("weight", {x.size(-1)}, Start::ones),
                          bias(x.size(-1), Bias::required), epsilon);
  }

 private:
  at::Tensor bias(std::int64_t outputs, Bias wanted) const {
    const bool present = wanted == Bias::required || (wanted == Bias::if_saved && has("bias"));
    return present ? get("bias", {outputs}, Start::zeros) : at::Tensor();
  }

  Weights* weights_;
  std::string prefix_;
};

using Architecture = std::function<at::Tensor(const Scope& model, const at::Tensor& images)>;

// Each family returns an empty function for a name that is not its own.
Architecture resnet(const Card& card);
Architecture transformers_resnet(const Card& card);
Architecture vgg(const Card& card);
Architecture vision_transformer(const Card& card);
Architecture language_model(const Card& card);
Architecture text_classifier(const Card& card);

// A checkpoint of a model of text, with the names and layouts that its architecture asks for.
NamedTensors as_text_weights(NamedTensors saved, const Card& card);

// Names the architecture that has such weights, if one does. Running it then checks every tensor.
void recognise_architecture(const NamedTensors& weights, Card& card);

// Throws for an unknown name.
Architecture architecture_for(const Card& card);

}  // namespace abft
