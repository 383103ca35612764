#include <regex>

#include "engine/model/architectures/scope.h"

namespace abft {
namespace {

at::Tensor features(const Scope& layers, at::Tensor x, const std::array<int, 5>& convolutions,
                    bool batch_norm) {
  constexpr std::array kWidths{64, 128, 256, 512, 512};
  // Activations and pools have no weights, but take up numbers.
  int number = 0;
  for (std::size_t stage = 0; stage < kWidths.size(); ++stage, ++number) {
    for (int repeat = 0; repeat < convolutions.at(stage); ++repeat, ++number) {
      x = (layers / number++).convolution(x, kWidths.at(stage), {3, 1, 1, Bias::if_saved});
      if (batch_norm) x = (layers / number++).batch_norm(x);
      x = x.relu();
    }
    x = at::max_pool2d(x, 2);
  }
  return x;
}

at::Tensor timm_head(const Scope& model, at::Tensor x, int classes) {
  x = (model / "pre_logits.fc1").convolution(x, 4096, {7, 1, 0, Bias::required}).relu();
  x = (model / "pre_logits.fc2").convolution(x, 4096, {1, 1, 0, Bias::required}).relu();
  return (model / "head.fc").linear(x.mean({2, 3}), classes);
}

at::Tensor classifier(const Scope& layers, const at::Tensor& x, std::int64_t hidden, int classes) {
  if (layers.has("weight")) return layers.linear(x, classes);
  return (layers / 6)
      .linear((layers / 3).linear((layers / 0).linear(x, hidden).relu(), hidden).relu(), classes);
}

}  // namespace

Architecture vgg(const Card& card) {
  static const std::map<std::string, std::array<int, 5>> kStages{
      {"11", {1, 1, 2, 2, 2}}, {"13", {2, 2, 2, 2, 2}}, {"16", {2, 2, 3, 3, 3}}, {"19", {2, 2, 4, 4, 4}}};
  std::smatch match;
  if (!std::regex_match(card.architecture, match, std::regex("(cifar_)?vgg(11|13|16|19)(_bn)?"))) return {};
  return [cifar = match[1].matched, stages = kStages.at(match[2]), batch_norm = match[3].matched,
          classes = card.classes.count](const Scope& model, const at::Tensor& images) {
    at::Tensor x = features(model / "features", images, stages, batch_norm);
    if (!cifar && (x.size(2) < 7 || !model.has("head.fc.weight"))) x = at::adaptive_avg_pool2d(x, {7, 7});
    if (model.has("head.fc.weight")) return timm_head(model, x, classes);
    return classifier(model / "classifier", x.flatten(1), cifar ? 512 : 4096, classes);
  };
}

}  // namespace abft
