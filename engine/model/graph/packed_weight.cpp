#include "engine/model/graph/packed_weight.h"

#include <ATen/core/dispatch/Dispatcher.h>

namespace abft {
namespace {

constexpr std::size_t kBlockSizesKept = 8;

at::Tensor call(const char* name, torch::jit::Stack arguments) {
  c10::Dispatcher::singleton().findSchemaOrThrow(name, "").callBoxed(arguments);
  return arguments.front().toTensor();
}

}  // namespace

at::Tensor PackedWeight::sums(const Gemm& gemm, int block, Backend& backend) const {
  const std::scoped_lock lock(mutex_);
  const GemmShape& shape = gemm.shape;
  const std::array key{block, shape.gemms};
  const auto known = std::ranges::find(sums_, key, &decltype(sums_)::value_type::first);
  if (known != sums_.end()) return known->second;
  at::Tensor summed =
      at::empty({shape.gemms, Blocks(shape.m, block).count, shape.k()}, values.options().dtype(at::kDouble));
  backend.sum_weights(gemm, block, summed.data_ptr<double>());
  if (sums_.size() == kBlockSizesKept) sums_.pop_front();
  sums_.emplace_back(key, summed);
  return summed;
}

// These are the operators with which PyTorch's own compiler freezes a convolution.
at::Tensor PackedWeight::convolve(const at::Tensor& x, at::IntArrayRef stride, at::IntArrayRef padding,
                                  at::IntArrayRef dilation) const {
  const std::scoped_lock lock(mutex_);
  if (x.sizes() != at::IntArrayRef(packed_for_sizes_)) {
    packed_by_torch_ =
        call("mkldnn::_reorder_convolution_weight", {values, padding, stride, dilation, 1, x.sizes()});
    packed_for_sizes_ = x.sizes().vec();
  }
  return call("mkldnn::_convolution_pointwise",
              {x, packed_by_torch_, c10::IValue(), padding, stride, dilation, 1, "none",
               c10::List<std::optional<at::Scalar>>(), c10::IValue()});
}

}  // namespace abft
