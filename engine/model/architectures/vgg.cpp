#include <regex>

#include "engine/model/architectures/arguments.h"
#include "engine/model/architectures/scope.h"

namespace abft {
namespace {

at::Tensor features(const Scope& layers, at::Tensor x, const std::array<int, 5>& convolutions,
                    bool batch_norm, const Step& activate) {
  constexpr std::array kWidths{64, 128, 256, 512, 512};
  // Activations and pools have no weights, but take up numbers.
  int number = 0;
  for (std::size_t stage = 0; stage < kWidths.size(); ++stage, ++number) {
    for (int repeat = 0; repeat < convolutions.at(stage); ++repeat, ++number) {
      x = (layers / number++).convolution(x, kWidths.at(stage), {3, 1, 1, Bias::if_saved});
      if (batch_norm) x = (layers / number++).batch_norm(x);
      x = activate(x);
    }
    x = at::max_pool2d(x, 2);
  }
  return x;
}

at::Tensor timm_head(const Scope& model, at::Tensor x, int classes, const Step& activate, const Step& pool) {
  constexpr std::int64_t kKernel = 7;
  if (x.size(2) < kKernel || x.size(3) < kKernel)
    x = at::adaptive_avg_pool2d(x, {std::max(x.size(2), kKernel), std::max(x.size(3), kKernel)});
  x = activate((model / "pre_logits.fc1").convolution(x, 4096, {kKernel, 1, 0, Bias::required}));
  x = activate((model / "pre_logits.fc2").convolution(x, 4096, {1, 1, 0, Bias::required}));
  return (model / "head.fc").linear(pool(x), classes);
}

at::Tensor classifier(const Scope& layers, const at::Tensor& x, std::int64_t hidden, int classes,
                      const Step& activate) {
  if (layers.has("weight")) return layers.linear(x, classes);
  return (layers / 6)
      .linear(activate((layers / 3).linear(activate((layers / 0).linear(x, hidden)), hidden)), classes);
}

}  // namespace

Architecture vgg(const Card& card) {
  static const std::map<std::string, std::array<int, 5>> kStages{
      {"11", {1, 1, 2, 2, 2}}, {"13", {2, 2, 2, 2, 2}}, {"16", {2, 2, 3, 3, 3}}, {"19", {2, 2, 4, 4, 4}}};
  std::smatch match;
  if (!std::regex_match(card.architecture, match, std::regex("(cifar_)?vgg(11|13|16|19)(_bn)?"))) return {};
  return [cifar = match[1].matched, stages = kStages.at(match[2]), batch_norm = match[3].matched, card](
             const Scope& model, const at::Tensor& images) {
    const bool timm = model.has("head.fc.weight");
    Arguments arguments(card);
    const Step activate = arguments.activation("relu");
    const Step pool = timm ? arguments.spatial_pool() : Step();
    arguments.refuse_others({{"output_stride", 32}, {"mlp_ratio", 1}, {"global_pool", "avg"}});
    at::Tensor x = features(model / "features", images, stages, batch_norm, activate);
    if (timm) return timm_head(model, x, card.classes.count, activate, pool);
    if (!cifar) x = at::adaptive_avg_pool2d(x, {7, 7});
    return classifier(model / "classifier", x.flatten(1), cifar ? 512 : 4096, card.classes.count, activate);
  };
}

}  // namespace abft
