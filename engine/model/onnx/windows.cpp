// ONNX's operators that slide a window over an image: convolutions, pools and resizing.
#include <numeric>

#include "engine/model/onnx/operation.h"

namespace abft::onnx_import {
namespace {

using Op = const Operation&;

constexpr std::int64_t kLongestStep = 1024;

struct Window {
  Integers kernel;
  Integers strides;
  Integers dilations;
  Integers before;
  Integers after;

  Window(Op op, Integers sides) : kernel(std::move(sides)) {
    const std::size_t axes = kernel.size();
    strides = op.integers("strides", Integers(axes, 1));
    dilations = op.integers("dilations", Integers(axes, 1));
    const Integers pads = op.integers("pads", Integers(2 * axes));
    const auto fits = [](const Integers& all, std::size_t count, std::int64_t lowest) {
      return all.size() == count &&
             std::ranges::all_of(all, [&](std::int64_t one) { return one >= lowest && one <= kLongestStep; });
    };
    if (axes < 1 || axes > 3 || op[0].dim() != std::ssize(kernel) + 2 || !fits(strides, axes, 1) ||
        !fits(dilations, axes, 1) || !fits(pads, 2 * axes, 0))
      Operation::refuse("a window of this shape");
    Operation::affordable(kernel);
    before.assign(pads.begin(), pads.begin() + std::ssize(kernel));
    after.assign(pads.begin() + std::ssize(kernel), pads.end());
    const std::string automatic = op.text("auto_pad", "NOTSET");
    for (std::int64_t axis = 0; axis < std::ssize(kernel) && automatic.starts_with("SAME"); ++axis) {
      const std::int64_t last_start = (op[0].size(2 + axis) - 1) / strides[axis] * strides[axis];
      const std::int64_t both = std::max<std::int64_t>(0, last_start + reach(axis) - op[0].size(2 + axis));
      before[axis] = automatic == "SAME_UPPER" ? both / 2 : both - both / 2;
      after[axis] = both - before[axis];
    }
  }

  std::int64_t reach(std::int64_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  Integers none() const { return Integers(kernel.size()); }

  // ATen's pools pad both ends alike, and by half a window at most.
  bool suits_pools() const {
    return before == after && std::ranges::equal(before, kernel, [](std::int64_t pad, std::int64_t side) {
             return pad <= side / 2;
           });
  }

  at::Tensor pad(const at::Tensor& x, double value, std::int64_t sign = 1) const {
    Integers pads;
    for (const Integers* end : {&before, &after}) {
      pads.insert(pads.end(), {0, 0});
      for (const std::int64_t length : *end) pads.push_back(sign * length);
    }
    return padded(x, pads, "constant", value);
  }
};

Integers kernel_of(const at::Tensor& weight) { return weight.sizes().slice(2).vec(); }

std::int64_t groups_of(Op op) {
  if (op.integer("group", 1) < 1) Operation::refuse("a convolution without groups");
  return op.integer("group", 1);
}

Values convolution(Op op) {
  const Window window(op, kernel_of(op[1]));
  const bool is_even = window.before == window.after;
  const at::Tensor x = is_even ? op[0] : window.pad(op[0], 0);
  Integers step_shape{-1};
  step_shape.resize(window.kernel.size() + 1, 1);
  return {as_layer(op, op.input(1), op.input(0), op.has(2) ? op.input(2) : Value(), 0, step_shape, [&] {
    return at::convolution(x, op[1], op.optional(2), window.strides, is_even ? window.before : window.none(),
                           window.dilations, false, window.none(), groups_of(op));
  })};
}

Values transposed_convolution(Op op) {
  if (op.states("output_shape") || op.text("auto_pad", "NOTSET").starts_with("SAME"))
    Operation::refuse("automatic padding");
  const Window window(op, kernel_of(op[1]));
  const at::Tensor whole =
      at::convolution(op[0], op[1], op.optional(2), window.strides, window.none(), window.dilations, true,
                      op.integers("output_padding", window.none()), groups_of(op));
  return {window.pad(whole, 0, -1)};
}

Values max_pool(Op op) {
  const Window window(op, op.integers("kernel_shape"));
  const at::Tensor x = window.suits_pools() ? op[0] : window.pad(op[0], -INFINITY);
  const auto pool = std::array{at::max_pool1d, at::max_pool2d, at::max_pool3d}.at(window.kernel.size() - 1);
  Value pooled = pool(x, window.kernel, window.strides, window.suits_pools() ? window.before : window.none(),
                      window.dilations, op.integer("ceil_mode", 0) != 0);
  pooled.grid = op.input(0).grid;
  return {pooled};
}

Values average_pool(Op op) {
  const Window window(op, op.integers("kernel_shape"));
  if (std::ranges::max(window.dilations) > 1) Operation::refuse("a dilated average");
  const bool rounds_up = op.integer("ceil_mode", 0) != 0;
  const bool counts_padding = op.integer("count_include_pad", 0) != 0;
  const auto pool = [&](const at::Tensor& x, const Integers& pads) {
    if (pads.size() == 1)
      return at::avg_pool1d(x, window.kernel, window.strides, pads, rounds_up, counts_padding);
    if (pads.size() == 2)
      return at::avg_pool2d(x, window.kernel, window.strides, pads, rounds_up, counts_padding);
    return at::avg_pool3d(x, window.kernel, window.strides, pads, rounds_up, counts_padding);
  };
  if (window.suits_pools()) return {pool(op[0], window.before)};
  const at::Tensor means = pool(window.pad(op[0], 0), window.none());
  return {counts_padding ? means
                         : means / pool(window.pad(at::ones_like(op[0].slice(0, 0, 1)), 0), window.none())};
}

Values global_pool(Op op) {
  if (op[0].dim() < 3) Operation::refuse("a pool without an image");
  Integers axes(op[0].dim() - 2);
  std::iota(axes.begin(), axes.end(), 2);
  return {op.node.type == "GlobalMaxPool" ? op[0].amax(axes, true) : op[0].mean(axes, true)};
}

// Where in the input each output's centre lies.
double source_of(Op op, double place, double from, double to, double scale) {
  const std::string mode =
      op.opset < 11 ? "asymmetric" : op.text("coordinate_transformation_mode", "half_pixel");
  if (mode == "asymmetric") return place / scale;
  if (mode == "align_corners") return to > 1 ? place * (from - 1) / (to - 1) : 0;
  if (mode == "pytorch_half_pixel" && to == 1) return 0;
  if (mode == "half_pixel" || mode == "pytorch_half_pixel") return (place + 0.5) / scale - 0.5;
  if (mode == "tf_half_pixel_for_nn") return (place + 0.5) / scale;
  Operation::refuse(mode.substr(0, 40));
}

double nearest_to(Op op, double source) {
  const std::string mode = op.opset < 11 ? "floor" : op.text("nearest_mode", "round_prefer_floor");
  if (mode == "floor" || mode == "ceil") return mode == "floor" ? std::floor(source) : std::ceil(source);
  return mode == "round_prefer_ceil" ? std::floor(source + 0.5) : std::ceil(source - 0.5);
}

// Keys' kernel.
double cubic_weight(double distance, double a) {
  return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                       : ((distance - 5) * distance + 8) * distance * a - 4 * a;
}

at::Tensor resized_along(Op op, const at::Tensor& x, std::int64_t axis, std::int64_t length, double scale) {
  const std::string mode = op.text("mode", "nearest");
  const int taps = mode == "nearest" ? 1 : mode == "cubic" ? 4 : 2;
  const auto from = static_cast<double>(x.size(axis));
  Integers along(x.dim(), 1);
  along[axis] = length;
  at::Tensor sum;
  for (int tap = 0; tap < taps; ++tap) {
    Integers places;
    std::vector<float> weights;
    for (std::int64_t place = 0; place < length; ++place) {
      const double source =
          source_of(op, static_cast<double>(place), from, static_cast<double>(length), scale);
      const int offset = tap + 1 - taps / 2;
      const double neighbour = taps == 1 ? nearest_to(op, source) : std::floor(source) + offset;
      places.push_back(static_cast<std::int64_t>(std::max(0.0, std::min(neighbour, from - 1))));
      const double distance = std::abs(source - neighbour);
      weights.push_back(static_cast<float>(taps == 4 ? cubic_weight(distance, op.real("cubic_coeff_a", -0.75))
                                                     : 1 - distance));
    }
    const at::Tensor taken = x.index_select(axis, at::tensor(places).to(x.device()));
    if (taps == 1) return taken;
    const at::Tensor factors = at::tensor(weights).reshape(along).to(x.device());
    sum = sum.defined() ? sum.addcmul_(taken, factors) : taken.mul_(factors);
  }
  return sum;
}

Values resize(Op op) {
  if (op.integer("antialias", 0) != 0 || op.integer("exclude_outside", 0) != 0 ||
      op.text("keep_aspect_ratio_policy", "stretch") != "stretch")
    Operation::refuse("resizing that filters or keeps the aspect ratio");
  Integers axes(op[0].dim());
  std::iota(axes.begin(), axes.end(), 0);
  axes = op.integers("axes", axes);
  const Integers lengths = op.attribute_or_input("sizes", 3);
  const std::vector<double> stated = op.states("scales") ? op.node.attributes.at("scales").reals
                                     : lengths.empty()   ? op.reals_in(op.opset < 11 ? 1 : 2)
                                                         : std::vector<double>();
  at::Tensor x = op[0];
  for (std::size_t place = axes.size(); place-- > 0;) {
    const std::int64_t axis = at::maybe_wrap_dim(axes[place], x.dim(), false);
    const auto from = static_cast<double>(x.size(axis));
    const double scale = lengths.empty() ? stated.at(place) : static_cast<double>(lengths.at(place)) / from;
    if (scale == 1 || (axis == 0 && op.exported_batch == 1)) continue;
    if (!std::isfinite(scale) || scale <= 0 || scale * from > 1e6)
      Operation::refuse("resizing by this factor");
    Integers sizes = x.sizes().vec();
    sizes[axis] =
        lengths.empty() ? static_cast<std::int64_t>(static_cast<float>(from * scale)) : lengths[place];
    x = resized_along(op, x, axis, Operation::affordable(sizes)[axis], scale);
  }
  return {x};
}

}  // namespace

Rules window_rules() {
  return {{"Conv", convolution},
          {"ConvTranspose", transposed_convolution},
          {"MaxPool", max_pool},
          {"AveragePool", average_pool},
          {"GlobalAveragePool", global_pool},
          {"GlobalMaxPool", global_pool},
          {"Resize", resize},
          {"Upsample", resize}};
}

}  // namespace abft::onnx_import
