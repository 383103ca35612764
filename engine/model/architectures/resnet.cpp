#include <regex>

#include "engine/model/architectures/arguments.h"
#include "engine/model/architectures/scope.h"

namespace abft {
namespace {

struct ResNetForm {
  std::vector<int> blocks;  // In each stage.
  bool bottleneck = false;
  bool cifar = false;
  Step activate = at::relu;
};

at::Tensor convolve_and_norm(const Scope& block, int number, const at::Tensor& x, std::int64_t outputs,
                             std::int64_t kernel, std::int64_t stride = 1) {
  const std::string suffix = std::to_string(number);
  return (block / ("bn" + suffix))
      .batch_norm((block / ("conv" + suffix)).convolution(x, outputs, {kernel, stride, kernel / 2}));
}

at::Tensor shortcut(const Scope& block, const at::Tensor& x, std::int64_t outputs, std::int64_t stride,
                    bool cifar) {
  if (stride == 1 && outputs == x.size(1)) return x;
  const Scope downsample = block / "downsample";
  if (!cifar || downsample.has("0.weight"))
    return (downsample / 1).batch_norm((downsample / 0).convolution(x, outputs, {1, stride}));
  return at::constant_pad_nd(x.slice(2, 0, {}, 2).slice(3, 0, {}, 2), {0, 0, 0, 0, outputs / 4, outputs / 4});
}

at::Tensor residual_block(const Scope& block, const at::Tensor& x, std::int64_t width, std::int64_t stride,
                          const ResNetForm& form) {
  // The weightless shortcut comes first, so that the last convolution can add it as it finishes.
  const at::Tensor early = form.cifar ? shortcut(block, x, width, stride, true) : at::Tensor();
  at::Tensor y = form.activate(
      convolve_and_norm(block, 1, x, width, form.bottleneck ? 1 : 3, form.bottleneck ? 1 : stride));
  y = convolve_and_norm(block, 2, y, width, 3, form.bottleneck ? stride : 1);
  if (form.bottleneck) y = convolve_and_norm(block, 3, form.activate(y), 4 * width, 1);
  return form.activate(y + (form.cifar ? early : shortcut(block, x, y.size(1), stride, false)));
}

std::optional<ResNetForm> form_of(const std::string& name) {
  static const std::map<std::string, ResNetForm> kForms{{"resnet18", {{2, 2, 2, 2}}},
                                                        {"resnet34", {{3, 4, 6, 3}}},
                                                        {"resnet50", {{3, 4, 6, 3}, true}},
                                                        {"resnet101", {{3, 4, 23, 3}, true}},
                                                        {"resnet152", {{3, 8, 36, 3}, true}}};
  if (kForms.contains(name)) return kForms.at(name);
  std::smatch match;
  if (!std::regex_match(name, match, std::regex(R"(cifar_resnet(\d{1,4}))"))) return std::nullopt;
  const int depth = std::stoi(match[1]);
  if (depth < 8 || depth % 6 != 2) return std::nullopt;
  return ResNetForm{std::vector(3, depth / 6), false, true};
}

}  // namespace

Architecture resnet(const Card& card) {
  std::optional<ResNetForm> known = form_of(card.architecture);
  if (!known) return {};
  Arguments arguments(card);
  known->activate = arguments.activation("relu");
  const Step pool = arguments.spatial_pool();
  arguments.refuse_others({{"layers", known->blocks},
                           {"channels", {64, 128, 256, 512}},
                           {"output_stride", 32},
                           {"cardinality", 1},
                           {"base_width", 64},
                           {"stem_width", 64},
                           {"stem_type", ""},
                           {"replace_stem_pool", false},
                           {"block_reduce_first", 1},
                           {"down_kernel_size", 1},
                           {"avg_down", false},
                           {"norm_layer", "batchnorm2d"},
                           {"block_args", Json::object()}});
  return [form = *known, pool, classes = card.classes.count](const Scope& model, const at::Tensor& images) {
    std::int64_t width = form.cifar ? 16 : 64;
    at::Tensor x =
        form.activate(convolve_and_norm(model, 1, images, width, form.cifar ? 3 : 7, form.cifar ? 1 : 2));
    if (!form.cifar) x = at::max_pool2d(x, 3, 2, 1);
    for (std::size_t stage = 0; stage < form.blocks.size(); ++stage, width *= 2) {
      const Scope layer = model / ("layer" + std::to_string(stage + 1));
      for (int block = 0; block < form.blocks[stage]; ++block) {
        x = residual_block(layer / block, x, width, stage > 0 && block == 0 ? 2 : 1, form);
      }
    }
    return (model / (form.cifar && !model.has("fc.weight") ? "linear" : "fc")).linear(pool(x), classes);
  };
}

}  // namespace abft
