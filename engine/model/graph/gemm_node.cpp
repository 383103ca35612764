#include "engine/model/graph/gemm_node.h"

#include <malloc.h>

#include "engine/common/error.h"
#include "engine/model/graph/cpu_operators.h"
#include "engine/model/torch_scope.h"

namespace abft {
namespace {

constexpr Index kMultiplyAddsPerCopy = 16;
constexpr Index kFewPixels = 1024;  // With more in a call, packing W hardly counts.

int narrow(std::int64_t size) { return c10::checked_convert<int>(size, "a layer's size"); }

// Its matrices lie row by row or column by column, as BLAS wants them.
bool has_a_leading_step(const at::Tensor& matrices) {
  const auto dense_along = [&](int inner, int outer) {
    return matrices.stride(inner) == 1 && matrices.stride(outer) >= matrices.size(inner);
  };
  return dense_along(2, 1) || dense_along(1, 2);
}

// The allocator maps the largest anew each time, and their page faults would take a sixth of a long window's
// pass.
at::Tensor output_tensor(at::IntArrayRef sizes) {
  constexpr Index kMappedValues = 8 << 20;
  const Index values = c10::multiply_integers(sizes);
  if (values < kMappedValues) return at::empty(sizes);
  thread_local at::Tensor reused;
  if (!reused.defined() || reused.numel() < values || reused.storage().use_count() > 1) {
    reused.reset();
    malloc_trim(0);  // Memory is about to peak, and the heap has holes of hundreds of MiB by then.
    reused = large_tensor({values}, at::kFloat);
  }
  return reused.narrow(0, 0, values).view(sizes);
}

// A fault leaves the tokens before it as they were, so passes share their products in stretches of tokens.
Idle by_stretches_of_tokens(Idle samples, int tokens) {
  constexpr int kFewestTokens = 8;
  int parts = std::max(std::min(Idle::kMostSlots / samples.batch, tokens / kFewestTokens), 1);
  while (tokens % parts != 0) --parts;
  Idle stretches{0, samples.batch * parts};
  for (int stretch = 0; samples.bits != 0 && stretch < stretches.batch; ++stretch)
    stretches.bits |= samples.has(stretch, stretches.batch) ? Count{1} << stretch : 0;
  return stretches;
}

// Takes an int8 operand from the model's units to those in which it is held.
float factor_to_hold(double scale, int fraction_bits) {
  return 1 / static_cast<float>(scale) * static_cast<float>(power_of_two(-fraction_bits));
}

// Takes an output back.
float factor_of_output(double weight_scale, const LayerAction& action) {
  const Scales held = action.faults.scales;
  return static_cast<float>(weight_scale * action.quantisation.input_scale *
                            power_of_two(held.weight + held.input));
}

at::Tensor smoothing_factors(std::span<const int> shifts, at::Device device) {
  return at::tensor(at::ArrayRef(shifts.data(), shifts.size())).to(device, at::kFloat).exp2();
}

}  // namespace

std::vector<float> largest_by_output(const at::Tensor& weight, std::span<const int> smoothing_shifts) {
  if (!weight.defined()) return {};
  const at::Tensor magnitudes = weight.abs().flatten(1);
  if (!smoothing_shifts.empty()) magnitudes.mul_(smoothing_factors(smoothing_shifts, weight.device()));
  return values_of(magnitudes.amax(1));
}

std::vector<float> largest_by_input(const at::Tensor& weight) {
  return values_of(at::maximum(weight.amax(0), -weight.amin(0)));
}

std::vector<float> values_of(const at::Tensor& tensor) {
  const at::Tensor dense = tensor.cpu().contiguous();
  return {dense.const_data_ptr<float>(), dense.const_data_ptr<float>() + dense.numel()};
}

const char* GemmNode::kind_name() const {
  if (kind != GemmKind::product) return kind == GemmKind::linear ? "linear" : "convolution";
  return name.find("matmul") == std::string::npos ? "attention" : "matmul";
}

GemmShape GemmNode::shape_with(at::IntArrayRef of_x, at::IntArrayRef of_y, int batch) const {
  const int rows_per_sample = narrow(rows_in(of_x) / batch);
  if (kind != GemmKind::convolution) {
    const auto from_end = [](at::IntArrayRef sizes, int axis) { return narrow(sizes.end()[-axis]); };
    GemmShape plain = kind == GemmKind::linear
                          ? GemmShape::plain(from_end(of_y, 1), from_end(of_x, 1), rows_per_sample)
                          : GemmShape::plain(from_end(of_y, 2), from_end(of_x, 2), from_end(of_x, 1),
                                             rows_per_sample, false);
    plain.is_typical = varies;
    return plain;
  }
  const auto axis = [&](int index) {
    return Axis::of(narrow(of_x[2 + index]), narrow(weight.size(2 + index)), narrow(stride[index]),
                    narrow(padding[index]), narrow(dilation[index]));
  };
  return {narrow(of_y[1] / groups), narrow(weight.size(1)), axis(0), axis(1),
          narrow(groups * rows_per_sample)};
}

GemmKernel::GemmKernel(GemmNode node, int batch, Device device)
    : node_(std::move(node)),
      batch_(batch),
      library_(device == Device::cpu ? &cpu_gemm_library() : nullptr),
      shape_(node_.shape(batch)),
      packed_(std::make_shared<PackedWeights>()) {
  if (node_.kind == GemmKind::product) return;
  const bool convolution = node_.kind == GemmKind::convolution;
  node_.weight = node_.weight.to(tensors_on(device))
                     .contiguous(convolution ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
  for (at::Tensor* factor : {&node_.scale, &node_.shift})
    *factor = factor->to(tensors_on(device)).contiguous();
  packed_->forms[{}] = pack(node_.weight, node_.scale, {});
}

GemmKernel::GemmKernel(GemmNode node, int batch, std::shared_ptr<PackedWeights> of_earlier_calls)
    : node_(std::move(node)),
      batch_(batch),
      library_(nullptr),
      shape_(node_.shape(batch)),
      packed_(std::move(of_earlier_calls)) {
  if (node_.kind != GemmKind::product && packed_->forms.empty())
    packed_->forms[{}] = pack(node_.weight, node_.scale, {});
}

std::unique_ptr<PackedWeight> GemmKernel::pack(at::Tensor weight, at::Tensor scale,
                                               std::optional<Scales> int8) const {
  if (!library_) return std::make_unique<PackedWeight>(std::move(weight), std::move(scale), nullptr);
  Convolution::Form form{GemmShape::plain(shape_.m, shape_.k(), narrow(node_.rows())), 1, node_.is_of_text};
  form.shape.is_typical = node_.varies;
  if (node_.kind == GemmKind::convolution)
    form = {{shape_.m, shape_.channels, shape_.vertical, shape_.horizontal, narrow(node_.groups)},
            narrow(node_.rows()),
            false,
            node_.density};
  auto convolution = library_->pack(form, weight.const_data_ptr<float>(), int8);
  return std::make_unique<PackedWeight>(std::move(weight), std::move(scale), std::move(convolution));
}

const PackedWeight* GemmKernel::packed_for(const LayerAction& action, Backend& backend) const {
  if (node_.kind == GemmKind::product) return nullptr;
  const NumberFormat format = action.faults.format.rounding();
  const bool integer = format.is_quantised();
  const Scales scales = integer ? action.faults.scales : Scales();
  const auto key = std::tie(format, scales.weight, scales.input, action.quantisation);
  const std::scoped_lock lock(packed_->mutex);
  if (const auto known = packed_->forms.find(key); known != packed_->forms.end()) return known->second.get();

  at::Tensor weight = large_tensor({node_.weight.numel()}, node_.weight.options())
                          .as_strided(node_.weight.sizes(), node_.weight.strides())
                          .copy_(node_.weight);
  at::Tensor scale = node_.scale;
  at::Tensor smoothing;
  if (const std::vector<int>& shifts = action.quantisation.smoothing_shifts; !shifts.empty()) {
    if (node_.kind != GemmKind::linear || std::ssize(shifts) != shape_.k())
      throw InputError("The export's smoothing does not fit the channels of " + node_.name +
                       ". Export it again.");
    smoothing = smoothing_factors(shifts, weight.device());
    weight.mul_(smoothing);
  }
  if (const Index given = std::ssize(action.quantisation.weight_scales); given > 0) {
    if (given != 1 && given != scale.numel()) {
      throw InputError(c10::str("The export has ", given, " weight scales for the ", scale.numel(),
                                " channels of ", node_.name, ". Export it again."));
    }
    std::vector<float> inward;
    std::vector<float> outward;
    for (const double own : action.quantisation.weight_scales) {
      inward.push_back(factor_to_hold(own, scales.weight));
      outward.push_back(factor_of_output(own, action));
    }
    weight.transpose(0, -1).mul_(at::tensor(inward).to(weight.device()));
    scale = scale * at::tensor(outward).to(scale.device());
  }
  backend.round({weight.data_ptr<float>(), weight.data_ptr<float>(), weight.numel(), format.weight(scales)},
                {});
  // Language models are mostly saved in bf16, and then need no second copy.
  if (node_.is_of_text && weight.equal(node_.weight)) weight = node_.weight;
  std::unique_ptr<PackedWeight> packed = pack(weight, scale, integer ? std::optional(scales) : std::nullopt);
  packed->smoothing = smoothing;
  return (packed_->forms[key] = std::move(packed)).get();
}

HeldWeightSums GemmKernel::weight_sums(const LayerAction& action, Backend& backend) const {
  const PackedWeight* packed = packed_for(action, backend);
  if (!packed) return {};
  const Gemm gemm{shape_, view_of_weight(packed->values)};
  return {packed->sums(gemm, 0, backend), packed->sums(gemm, action.protection.block, backend)};
}

// Gathers the leading axes into one, with each sample's rows together.
at::Tensor GemmKernel::sample_by_sample(const at::Tensor& operand, Product& product) const {
  const auto leading = operand.dim() - node_.row_rank();
  at::Tensor rows =
      product.counted(operand, leading == 0 ? operand.unsqueeze(0) : operand.flatten(0, leading - 1));
  if (node_.run != 0)
    rows = product.counted(rows, rows.unflatten(0, {-1, batch_, node_.run}).transpose(0, 1).flatten(0, 2));
  if (node_.kind == GemmKind::product) return rows;
  return product.counted(rows,
                         rows.contiguous(node_.kind == GemmKind::convolution ? at::MemoryFormat::ChannelsLast
                                                                             : at::MemoryFormat::Contiguous));
}

// Swaps an operand for the tensor that its rounded values will go to. Attention's operands are mostly slices
// of one projection, and are then gathered as they are rounded.
GemmKernel::PendingRounding GemmKernel::start_rounding(at::Tensor& operand, Encoding encoding, float factor,
                                                       Product& product) const {
  if (node_.kind != GemmKind::product) {
    const at::Tensor from = sample_by_sample(operand, product);
    operand = at::empty_strided(from.sizes(), from.strides(), from.options());
    return {from,
            {from.const_data_ptr<float>(), operand.data_ptr<float>(), from.numel(), encoding, {}, factor}};
  }
  at::Tensor from = node_.run == 0 && operand.dim() <= 4 ? operand : sample_by_sample(operand, product);
  const bool by_columns = from.stride(-1) != 1 && from.stride(-2) == 1;
  if (by_columns) from = from.mT();
  if (from.stride(-1) != 1) from = product.counted(from, from.contiguous());
  while (from.dim() < 4) from = from.unsqueeze(0);
  const at::Tensor to = at::empty(from.sizes(), from.options()).flatten(0, 1);
  operand = by_columns ? to.mT() : to;
  return {from,
          {from.const_data_ptr<float>(),
           to.data_ptr<float>(),
           from.numel(),
           encoding,
           {narrow(from.size(3)), narrow(from.size(2)), narrow(from.size(1)), from.stride(2), from.stride(1),
            from.stride(0)},
           factor}};
}

void GemmKernel::stretch_tokens(Product& product, double input_scale) const {
  constexpr int kLaunches = 7;
  constexpr double kLastCode = 127;
  const at::Tensor smoothed = product.x / product.packed->smoothing;
  const at::Tensor scales = smoothed.abs()
                                .amax(-1, true)
                                .div_(kLastCode * input_scale)
                                .clamp_min_(std::numeric_limits<float>::min());
  product.x = smoothed.div_(scales);
  product.token_scales = sample_by_sample(scales, product);
  product.copies += kLaunches;
}

Product GemmKernel::operands(const at::Tensor& x, const at::Tensor& w, const LayerAction& action,
                             Backend& backend) const {
  const FaultSettings& settings = action.faults;
  const Quantisation& int8 = action.quantisation;
  const bool has_free_scales = !int8.weight_scales.empty();
  Product product{packed_for(action, backend), w, x, shape_, at::DimVector(at::IntArrayRef(node_.y_sizes))};
  if (node_.varies) {
    product.y_sizes.assign(x.sizes().begin(), x.sizes().end());
    (product.packed ? product.y_sizes.back() : product.y_sizes.end()[-2]) =
        product.packed ? shape_.m : w.size(-2);
    product.shape = node_.shape_with(x.sizes(), product.y_sizes, batch_);
  }
  if (product.packed && product.packed->smoothing.defined()) stretch_tokens(product, int8.input_scale);
  const NumberFormat format = settings.format.rounding();
  const Scales scales = settings.scales;
  if (format == NumberFormat()) {
    product.x = sample_by_sample(x, product);
    if (!product.packed) product.w = sample_by_sample(w, product);
  } else {
    const PendingRounding of_x =
        start_rounding(product.x, format.input(scales),
                       has_free_scales ? factor_to_hold(int8.input_scale, scales.input) : 1, product);
    const PendingRounding of_w =
        product.packed
            ? PendingRounding()
            : start_rounding(product.w, format.weight(scales),
                             has_free_scales ? factor_to_hold(int8.weight_scales.front(), scales.weight) : 1,
                             product);
    backend.round(of_x.rounding, of_w.rounding);
  }
  if (product.packed) product.w = product.packed->values;
  product.owns_x = !product.x.is_alias_of(x);
  product.owns_w = !product.packed && !product.w.is_alias_of(w);
  if (format.is_quantised()) product.accumulator = format.sum(scales);
  if (settings.format.is_fixed_point()) product.after_check.encoding = settings.format.sum({});
  if (has_free_scales && !product.packed)
    product.after_check.factor = factor_of_output(int8.weight_scales.front(), action);
  return product;
}

void GemmKernel::multiply(Product& product, Backend& backend, Idle idle, ProductMemory* memory,
                          bool remember) const {
  const bool convolution = node_.kind == GemmKind::convolution;
  const GemmShape& shape = product.shape;
  const at::Tensor& x = product.x;
  at::Tensor& y = product.y;
  if (!product.packed && library_ && library_->is_faster_for(shape) && has_a_leading_step(product.w) &&
      has_a_leading_step(x)) {
    y = output_tensor({x.size(0), shape.m, shape.n()});
    library_->multiply({view(product), batch_});
  } else if (!product.packed) {
    y = large_tensor({x.size(0), shape.m, shape.n()}, x.options());
    at::bmm_out(y, product.w, x);
  } else if (product.packed->convolution) {
    y = convolution ? at::empty(node_.y_sizes, x.options(), at::MemoryFormat::ChannelsLast)
                    : output_tensor({x.size(0), shape.m});
    const std::span inputs(x.const_data_ptr<float>(), x.numel());
    const std::span outputs(y.data_ptr<float>(), y.numel());
    const bool dearer_than_copying = y.numel() * shape.k() >= kMultiplyAddsPerCopy * (x.numel() + y.numel());
    if (memory && dearer_than_copying)
      return memory->multiply(
          *product.packed->convolution, inputs, outputs,
          node_.is_of_text && !convolution ? by_stretches_of_tokens(idle, shape.n()) : idle, remember);
    product.packed->convolution->run(inputs, outputs.data(), idle);
  } else if (convolution) {
    constexpr bool kMayUseTf32 = false;
    const bool keeps_packing =
        x.is_cpu() && at::hasMKLDNN() && node_.groups == 1 && x.size(0) * shape.n() <= kFewPixels;
    y = keeps_packing ? product.packed->convolve(x, node_.stride, node_.padding, node_.dilation)
                      : at::_convolution(x, product.w, {}, node_.stride, node_.padding, node_.dilation, false,
                                         {0, 0}, node_.groups, false, true, true, kMayUseTf32);
    y = product.counted(y, y.contiguous(at::MemoryFormat::ChannelsLast));
    // cuDNN may choose a transform that leaves the whole numbers.
    if (product.accumulator)
      backend.round({y.data_ptr<float>(), y.data_ptr<float>(), y.numel(), *product.accumulator}, {});
  } else {
    y = node_.is_of_text ? linear_of_tokens(x, product.w) : at::linear(x, product.w);
  }
}

WeightView GemmKernel::view_of_weight(const at::Tensor& fixed) const {
  const Index k = shape_.k();
  if (node_.kind == GemmKind::linear && !fixed.is_contiguous())
    return {fixed.const_data_ptr<float>(), 0, 0, 1, k * shape_.m, shape_.m};
  return {fixed.const_data_ptr<float>(), 0, node_.groups > 1 ? shape_.m * k : 0, k, shape_.channels, 1};
}

Gemm GemmKernel::view(const Product& product) const {
  const auto* w = product.w.const_data_ptr<float>();
  const auto* x = product.x.const_data_ptr<float>();
  float* y = product.y.defined() ? product.y.data_ptr<float>() : nullptr;
  const GemmShape& shape = product.shape;
  const Index m = shape.m;
  const Index k = shape.k();
  const Index n = shape.n();
  const Index gemms = shape.gemms;
  if (node_.kind == GemmKind::linear)
    return {shape, view_of_weight(product.w), {x, n * k, 0, 1, 0, k}, {y, n * m, 0, 1, m}};
  if (node_.kind == GemmKind::product) {
    const at::IntArrayRef of_w = product.w.strides();
    const at::IntArrayRef of_x = product.x.strides();
    return {shape,
            {w, gemms * of_w[0], of_w[0], of_w[1], k * of_w[2], of_w[2]},
            {x, gemms * of_x[0], of_x[0], of_x[1], 0, of_x[2]},
            {y, gemms * m * n, m * n, n, 1}};
  }
  // A sample's GEMMs are its groups, or else the windows that the model folded into the batch.
  const bool grouped = node_.groups > 1;
  const Index channels = node_.x_sizes[1];
  const Index x_sample = product.x.numel() / batch_;
  return {shape,
          view_of_weight(product.w),
          {x, x_sample, grouped ? shape.channels : x_sample / gemms, 1, channels * shape.horizontal.size,
           channels},
          {y, gemms * m * n, grouped ? m : m * n, 1, node_.y_sizes[1]}};
}

at::Tensor GemmKernel::finish(Product& product, const at::Tensor& residual, std::span<const Span> samples,
                              Backend& backend) const {
  at::Tensor y = std::move(product.y);
  const Index each = y.numel() / batch_;
  const Rounding& after = product.after_check;
  for (const Span some :
       after.encoding != Encoding() || after.factor != 1 ? samples : std::span<const Span>()) {
    float* values = y.data_ptr<float>() + some.begin * each;
    backend.round({values, values, some.size() * each, after.encoding, {}, after.factor}, {});
  }
  if (product.token_scales.defined()) y.mul_(product.token_scales);
  if (product.packed && !(node_.changes_nothing && product.packed->scale.is_same(node_.scale))) {
    // Channels last, as Y lies in memory.
    at::Tensor added =
        residual.defined() && node_.kind == GemmKind::convolution ? residual.permute({0, 2, 3, 1}) : residual;
    if (added.defined()) added = product.counted(added, added.contiguous());
    const int channels = narrow(node_.scale.numel());
    for (const Span some : samples) {
      backend.finish(
          y.data_ptr<float>() + some.begin * each, some.size() * each / channels, channels,
          {product.packed->scale.const_data_ptr<float>(), node_.shift.const_data_ptr<float>(),
           added.defined() ? added.const_data_ptr<float>() + some.begin * each : nullptr, node_.relu});
    }
  }
  if (node_.run != 0) y = y.unflatten(0, {batch_, -1, node_.run}).transpose(0, 1);
  return y.sizes() == at::IntArrayRef(product.y_sizes) ? y : product.counted(y, y.reshape(product.y_sizes));
}

}  // namespace abft
