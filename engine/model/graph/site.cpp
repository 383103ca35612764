#include "engine/model/graph/site.h"

#include "kernels/cpu/simd.h"

namespace abft {
namespace {

constexpr std::size_t kBlockSizesKept = 8;

int narrow(std::int64_t size) { return c10::checked_convert<int>(size, "a layer's size"); }

}  // namespace

GemmShape Site::shape(int batch) const {
  const int rows_per_image = narrow(rows() / batch);
  const auto from_end = [](const std::vector<std::int64_t>& sizes, int axis) {
    return narrow(sizes.end()[-axis]);
  };
  if (kind == SiteKind::linear)
    return GemmShape::plain(from_end(y_sizes, 1), from_end(x_sizes, 1), rows_per_image);
  if (kind == SiteKind::product) {
    return GemmShape::plain(from_end(y_sizes, 2), from_end(x_sizes, 2), from_end(x_sizes, 1), rows_per_image);
  }
  const auto axis = [&](int index) {
    return Axis::of(narrow(x_sizes[2 + index]), narrow(weight.size(2 + index)), narrow(stride[index]),
                    narrow(padding[index]), narrow(dilation[index]));
  };
  return {narrow(y_sizes[1] / groups), narrow(weight.size(1)), axis(0), axis(1),
          narrow(groups * rows_per_image)};
}

SiteKernel::SiteKernel(Site site, int batch, at::Device device)
    : site_(std::move(site)), batch_(batch), shape_(site_.shape(batch)) {
  if (site_.kind == SiteKind::product) return;
  const bool convolution = site_.kind == SiteKind::convolution;
  site_.weight = site_.weight.to(device).contiguous(convolution ? at::MemoryFormat::ChannelsLast
                                                                : at::MemoryFormat::Contiguous);
  for (at::Tensor* factor : {&site_.scale, &site_.shift}) *factor = factor->to(device).contiguous();
  if (!device.is_cpu()) return;
  Convolution::Form form{GemmShape::plain(shape_.m, shape_.k(), narrow(site_.rows()))};
  if (convolution)
    form = {{shape_.m, shape_.channels, shape_.vertical, shape_.horizontal, narrow(site_.groups)},
            narrow(site_.rows())};
  on_cpu_ = make_convolution(form, site_.weight.const_data_ptr<float>());
}

// Gathers the leading axes into one, with each image's rows together.
at::Tensor SiteKernel::image_by_image(const at::Tensor& operand) const {
  const auto leading = operand.dim() - site_.row_rank();
  at::Tensor rows = leading == 0 ? operand.unsqueeze(0) : operand.flatten(0, leading - 1);
  if (site_.run == 0) return rows;
  return rows.unflatten(0, {-1, batch_, site_.run}).transpose(0, 1).flatten(0, 2);
}

at::Tensor SiteKernel::run_on_cpu(const at::Tensor& x, at::Tensor y) const {
  on_cpu_->run(x.const_data_ptr<float>(), y.data_ptr<float>());
  return y;
}

Product SiteKernel::convolve(const at::Tensor& x) const {
  Product result{site_.weight, x.contiguous(at::MemoryFormat::ChannelsLast), {}, {}};
  result.y =
      on_cpu_ ? run_on_cpu(result.x, at::empty(site_.y_sizes, {}, at::MemoryFormat::ChannelsLast))
              : at::conv2d(result.x, result.w, {}, site_.stride, site_.padding, site_.dilation, site_.groups)
                    .contiguous(at::MemoryFormat::ChannelsLast);

  // An image's GEMMs are its groups, or else the windows that the model folded into the batch.
  const bool grouped = site_.groups > 1;
  const Index channels = site_.x_sizes[1];
  const Index x_image = result.x.numel() / batch_;
  const Index y_image = result.y.numel() / batch_;
  result.gemm = {
      shape_,
      {result.w.const_data_ptr<float>(), 0, grouped ? Index{shape_.m} * shape_.k() : 0, shape_.k(),
       shape_.channels, 1},
      {result.x.const_data_ptr<float>(), x_image, grouped ? shape_.channels : x_image / shape_.gemms, 1,
       channels * shape_.horizontal.size, channels},
      {result.y.data_ptr<float>(), y_image, grouped ? shape_.m : y_image / shape_.gemms, 1,
       site_.y_sizes[1]}};
  return result;
}

Product SiteKernel::apply_linear(const at::Tensor& x) const {
  Product result{site_.weight, x.contiguous(), {}, {}};
  result.y =
      on_cpu_ ? run_on_cpu(result.x, at::empty({x.size(0), shape_.m})) : at::linear(result.x, result.w);
  const Index k = shape_.k();
  const Index n = shape_.n();
  result.gemm = {shape_,
                 {result.w.const_data_ptr<float>(), 0, 0, k, k, 1},
                 {result.x.const_data_ptr<float>(), n * k, 0, 1, 0, k},
                 {result.y.data_ptr<float>(), n * shape_.m, 0, 1, shape_.m}};
  return result;
}

Product SiteKernel::multiply_activations(const at::Tensor& w, const at::Tensor& x) const {
  const at::Tensor y = at::bmm(w, x);
  const Index gemms = shape_.gemms;
  return {w,
          x,
          y,
          {shape_,
           {w.const_data_ptr<float>(), gemms * w.stride(0), w.stride(0), w.stride(1),
            shape_.k() * w.stride(2), w.stride(2)},
           {x.const_data_ptr<float>(), gemms * x.stride(0), x.stride(0), x.stride(1), 0, x.stride(2)},
           {y.data_ptr<float>(), gemms * y.stride(0), y.stride(0), y.stride(1), y.stride(2)}}};
}

Product SiteKernel::multiply(const at::Tensor& x, const at::Tensor& w) const {
  if (site_.kind == SiteKind::product) return multiply_activations(image_by_image(w), image_by_image(x));
  return site_.kind == SiteKind::linear ? apply_linear(image_by_image(x)) : convolve(image_by_image(x));
}

at::Tensor SiteKernel::finish(at::Tensor y, const at::Tensor& residual) const {
  if (site_.kind != SiteKind::product) {
    const bool convolution = site_.kind == SiteKind::convolution;
    // Channels last, as they lie in memory.
    const auto as_pixels = [&](const at::Tensor& tensor) {
      return convolution ? tensor.permute({0, 2, 3, 1}) : tensor;
    };
    const at::Tensor added = residual.defined() ? as_pixels(residual).contiguous() : residual;
    const int channels = narrow(site_.scale.numel());
    if (y.is_cpu()) {
      simd::finish(y.data_ptr<float>(), y.numel() / channels, channels,
                   {site_.scale.const_data_ptr<float>(), site_.shift.const_data_ptr<float>(),
                    added.defined() ? added.const_data_ptr<float>() : nullptr, site_.relu});
    } else {
      at::Tensor pixels = as_pixels(y);
      at::addcmul_out(pixels, site_.shift, pixels, site_.scale);
      if (added.defined()) pixels.add_(added.view(pixels.sizes()));
      if (site_.relu) pixels.relu_();
    }
  }
  if (site_.run != 0) y = y.unflatten(0, {batch_, -1, site_.run}).transpose(0, 1);
  return y.sizes() == site_.y_sizes ? y : y.reshape(site_.y_sizes);
}

at::Tensor SiteKernel::weight_sums(const Gemm& gemm, int block, Backend& backend) const {
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(weight_sums_, block, &std::pair<int, at::Tensor>::first);
  if (known != weight_sums_.end()) return known->second;
  at::Tensor sums = at::empty({shape_.gemms, Blocks(shape_.m, block).count, shape_.k()},
                              site_.weight.options().dtype(at::kDouble));
  backend.sum_weights(gemm, block, sums.data_ptr<double>());
  if (weight_sums_.size() == kBlockSizesKept) weight_sums_.pop_front();
  weight_sums_.emplace_back(block, sums);
  return sums;
}

}  // namespace abft
