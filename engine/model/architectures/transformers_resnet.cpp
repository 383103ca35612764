// ResNet as the `transformers` library has it, whose config gives each stage's depth and width.
#include "engine/model/architectures/arguments.h"
#include "engine/model/architectures/scope.h"

namespace abft {
namespace {

struct BlockForm {
  Step activate;
  bool bottleneck = false;
  bool strides_first = false;  // In a bottleneck's 1×1 convolution, as in the first ResNet.
};

at::Tensor convolution_unit(const Scope& unit, const at::Tensor& x, std::int64_t outputs, std::int64_t kernel,
                            std::int64_t stride = 1) {
  return (unit / "normalization")
      .batch_norm((unit / "convolution").convolution(x, outputs, {kernel, stride, kernel / 2}));
}

at::Tensor residual_layer(const Scope& block, const at::Tensor& x, std::int64_t width, std::int64_t stride,
                          const BlockForm& form) {
  const at::Tensor shortcut =
      stride == 1 && width == x.size(1) ? x : convolution_unit(block / "shortcut", x, width, 1, stride);
  const Scope layer = block / "layer";
  // The library gives the configured activation only to the sum. The units inside keep ReLU.
  if (!form.bottleneck)
    return form.activate(
        convolution_unit(layer / 1, convolution_unit(layer / 0, x, width, 3, stride).relu(), width, 3) +
        shortcut);
  at::Tensor y = convolution_unit(layer / 0, x, width / 4, 1, form.strides_first ? stride : 1).relu();
  y = convolution_unit(layer / 1, y, width / 4, 3, form.strides_first ? 1 : stride).relu();
  return form.activate(convolution_unit(layer / 2, y, width, 1) + shortcut);
}

}  // namespace

Architecture transformers_resnet(const Card& card) {
  if (card.architecture != "transformers_resnet") return {};
  const Json& given = card.arguments;
  const BlockForm form{Arguments(card).activation("relu"), given.value("bottleneck", true),
                       given.value("downsample_in_bottleneck", false)};
  return [form, given, classes = card.classes.count](const Scope& model, const at::Tensor& images) {
    at::Tensor x =
        convolution_unit(model / "resnet.embedder.embedder", images, given.at("embedding_size"), 7, 2);
    x = at::max_pool2d(form.activate(x), 3, 2, 1);
    for (int stage = 0; const int depth : given.at("depths")) {
      const bool halves = stage > 0 || given.at("downsample_in_first_stage").get<bool>();
      for (int block = 0; block < depth; ++block)
        x = residual_layer(model / "resnet.encoder.stages" / stage / "layers" / block, x,
                           given.at("hidden_sizes").at(stage), halves && block == 0 ? 2 : 1, form);
      ++stage;
    }
    return (model / "classifier.1").linear(at::adaptive_avg_pool2d(x, {1, 1}).flatten(1), classes);
  };
}

}  // namespace abft
