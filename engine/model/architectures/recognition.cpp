// Tells a built-in architecture by the names and shapes of its weights.
#include "engine/model/architectures/scope.h"

namespace abft {
namespace {

// 0 where there is no such tensor or axis.
std::int64_t side_of(const NamedTensors& weights, const std::string& name, std::int64_t axis) {
  return weights.contains(name) && axis < weights.at(name).dim() ? weights.at(name).size(axis) : 0;
}

int blocks_in(const NamedTensors& weights, const std::string& list, const std::string& part) {
  int count = 0;
  while (weights.contains(c10::str(list, '.', count, '.', part))) ++count;
  return count;
}

std::string resnet_name(const NamedTensors& weights) {
  int blocks = 0;
  for (const char* stage : {"layer1", "layer2", "layer3", "layer4"})
    blocks += blocks_in(weights, stage, "conv1.weight");
  const int depth = 2 + blocks * (weights.contains("layer1.0.conv3.weight") ? 3 : 2);
  const bool is_cifar = !weights.contains("layer4.0.conv1.weight");
  if (blocks == 0 || side_of(weights, "conv1.weight", 2) != (is_cifar ? 3 : 7)) return "";
  return c10::str(is_cifar ? "cifar_resnet" : "resnet", depth);
}

std::string vgg_name(const NamedTensors& weights) {
  const auto convolutions = std::ranges::count_if(weights, [](const auto& entry) {
    return entry.second.dim() == 4 && entry.first.starts_with("features.");
  });
  if (side_of(weights, "features.0.weight", 0) != 64 || side_of(weights, "features.0.weight", 2) != 3)
    return "";
  const bool is_cifar =
      side_of(weights, "classifier.weight", 1) + side_of(weights, "classifier.0.weight", 1) == 512;
  return c10::str(is_cifar ? "cifar_vgg" : "vgg", convolutions + 3,
                  weights.contains("features.1.running_mean") ? "_bn" : "");
}

// The number of heads leaves no trace in the weights, so only the published widths are recognised.
std::string transformer_name(const NamedTensors& weights, ImageSize& size) {
  using Sizes = std::map<std::int64_t, const char*>;
  static const Sizes kVit{{192, "tiny"}, {384, "small"}, {768, "base"}, {1024, "large"}, {1280, "huge"}};
  static const Sizes kCait{{192, "xxs"}, {288, "xs"}, {384, "s"}, {768, "m"}};
  if (weights.contains("patch_embed.conv1.weight")) return "deepvit_s";
  const bool is_cait = weights.contains("blocks_token_only.0.norm1.weight");
  const Sizes& sizes = is_cait ? kCait : kVit;
  const auto named = sizes.find(side_of(weights, "cls_token", 2));
  const std::int64_t patch = side_of(weights, "patch_embed.proj.weight", 2);
  if (named == sizes.end() || patch == 0) return "";
  const int side = static_cast<int>(patch) * static_cast<int>(std::sqrt(side_of(weights, "pos_embed", 1)));
  if (size.height == 0) size = {size.channels, side, side};
  if (is_cait)
    return c10::str("cait_", named->second, blocks_in(weights, "blocks", "norm1.weight"), '_', side);
  return c10::str(weights.contains("dist_token") ? "deit_" : "vit_", named->second,
                  weights.contains("dist_token") ? "_distilled" : "", "_patch", patch, '_', side);
}

}  // namespace

void recognise_architecture(const NamedTensors& weights, Card& card) {
  ImageSize& size = card.preprocessing.size;
  card.architecture = weights.contains("cls_token")      ? transformer_name(weights, size)
                      : weights.contains("conv1.weight") ? resnet_name(weights)
                                                         : vgg_name(weights);
  if (!resnet(card) && !vgg(card) && !vision_transformer(card)) card.architecture.clear();
  if (card.architecture.starts_with("cifar_") && size.height == 0) size = {size.channels, 32, 32};
  for (const char* first : {"conv1.weight", "features.0.weight", "patch_embed.proj.weight"}) {
    if (size.channels == 0) size.channels = static_cast<int>(side_of(weights, first, 1));
  }
}

}  // namespace abft
