#include "engine/model/live/live_gemm.h"

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {

void LiveWeight::fill(GemmNode& node, const at::Tensor& weight, const at::Tensor& bias,
                      bool needs_dense_rows) {
  const std::int64_t version = weight.is_inference() ? 0 : weight._version();
  const bool is_known = source_.defined() && source_.const_data_ptr() == weight.const_data_ptr() &&
                        source_.sizes() == weight.sizes() && source_.strides() == weight.strides() &&
                        version == version_;
  const bool wants_copy = needs_dense_rows && node.kind == GemmKind::linear;
  if (!is_known || (wants_copy && !values_.is_contiguous())) {
    source_ = weight;
    version_ = version;
    values_ = weight.detach().to(at::kFloat);
    if (node.kind == GemmKind::convolution) values_ = values_.contiguous(at::MemoryFormat::ChannelsLast);
    if (wants_copy || !values_.is_non_overlapping_and_dense()) values_ = values_.contiguous();
    ones_ = at::ones({weight.size(0)}, values_.options());
    zeros_ = at::zeros_like(ones_);
    packed_ = std::make_shared<PackedWeights>();
  }
  node.weight = values_;
  node.scale = ones_;
  node.shift = bias.defined() ? bias.to(at::kFloat).expand_as(ones_).contiguous() : zeros_;
  node.changes_nothing = !bias.defined();
}

void set_sizes(GemmNode& node, const at::Tensor& w, const at::Tensor& x) {
  node.x_sizes = node.y_sizes = x.sizes().vec();
  bool fits = x.dim() >= node.row_rank() && w.device() == x.device();
  if (fits && node.kind == GemmKind::linear) {
    fits = x.size(-1) == w.size(1);
    node.y_sizes.back() = w.size(0);
  } else if (fits && node.kind == GemmKind::product) {
    fits = x.size(-2) == w.size(-1);
    node.y_sizes.end()[-2] = w.size(-2);
  } else if (fits) {
    fits = x.dim() == 4 && x.size(1) == w.size(1) * node.groups;
    node.y_sizes[1] = w.size(0);
    for (int axis = 0; fits && axis < 2; ++axis) {
      const std::int64_t room =
          x.size(2 + axis) + 2 * node.padding[axis] - node.dilation[axis] * (w.size(2 + axis) - 1);
      fits = room > 0 && node.stride[axis] > 0;
      if (fits) node.y_sizes[2 + axis] = (room - 1) / node.stride[axis] + 1;
    }
  }
  if (!fits) {
    throw InputError(c10::str(in_quotes(node.name), " cannot multiply ", size_text(w.sizes()), " on ",
                              w.device(), " by ", size_text(x.sizes()), " on ", x.device(),
                              ". Check the model's input."));
  }
}

double apply_own_method(const OwnMethod& method, const GemmNode& node, const Product& product, int samples) {
  const GemmShape& shape = product.shape;
  double operations = 0;
  if (node.kind == GemmKind::product) {
    for (std::int64_t gemm = 0; gemm < product.y.size(0); ++gemm)
      operations += method(node.name, product.w[gemm], product.x[gemm], product.y[gemm]);
    return operations;
  }
  if (node.kind == GemmKind::linear) {
    const at::Tensor x = product.x.view({samples, shape.n(), -1}).mT();
    const at::Tensor y = product.y.view({samples, shape.n(), -1}).mT();
    for (int sample = 0; sample < samples; ++sample)
      operations += method(node.name, product.w, x[sample], y[sample]);
    return operations;
  }
  const at::Tensor w = product.w.reshape({node.groups, shape.m, shape.k()});
  for (std::int64_t image = 0; image < product.x.size(0); ++image) {
    const at::Tensor patches =
        at::im2col(product.x[image], node.weight.sizes().slice(2), node.dilation, node.padding, node.stride)
            .view({node.groups, shape.k(), shape.n()});
    const at::Tensor y = product.y[image].view({node.groups, shape.m, shape.n()});
    for (std::int64_t group = 0; group < node.groups; ++group)
      operations += method(node.name, w[group], patches[group], y[group]);
  }
  return operations;
}

}  // namespace abft
