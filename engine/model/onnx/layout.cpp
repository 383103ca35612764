// ONNX's operators that only move values, or work out shapes.
#include <numeric>

#include "engine/model/onnx/operation.h"

namespace abft::onnx_import {
namespace {

using Op = const Operation&;

// The same numbers in other places are still on their grid, if they share one scale.
Value moved(Op op, at::Tensor tensor) {
  Value value(std::move(tensor));
  if (const std::optional<Grid>& grid = op.input(0).grid; grid && grid->scale.numel() == 1)
    value.grid = Grid{grid->scale.reshape({}), grid->zero_point};
  return value;
}

at::Tensor list_like(Op op, at::IntArrayRef numbers) { return at::tensor(numbers).to(op[0].device()); }

Values reshape(Op op) {
  Integers sizes = op.integers_in(1);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 0 && op.integer("allowzero", 0) == 0)
      sizes[axis] = op[0].size(static_cast<std::int64_t>(axis));
  }
  // An export for one sample has that number baked into its shapes. Whether this mends them is proved later.
  if (op.input(0).varies && op.exported_batch == 1 && !sizes.empty() && sizes[0] == 1) sizes[0] = op.batch;
  return {moved(op, op[0].reshape(sizes))};
}

Values flatten(Op op) {
  const std::int64_t axis = op.integer("axis", 1) == op[0].dim() ? op[0].dim() : op.axis(1);
  return {moved(op, op[0].reshape({c10::multiply_integers(op[0].sizes().slice(0, axis)), -1}))};
}

Values transpose(Op op) {
  Integers order(op[0].dim());
  std::iota(order.rbegin(), order.rend(), 0);
  order = op.integers("perm", order);
  Value value = moved(op, op[0].permute(order));
  if (const std::optional<Grid>& grid = op.input(0).grid; grid && !value.grid)
    value.grid = Grid{grid->scale.permute(order), grid->zero_point, grid->has_one_zero_point};
  return {value};
}

Values squeeze(Op op) {
  const Integers axes = op.attribute_or_input("axes", 1);
  return {moved(op, axes.empty() ? op[0].squeeze() : op[0].squeeze(axes))};
}

Values unsqueeze(Op op) {
  Integers axes = op.attribute_or_input("axes", 1);
  for (std::int64_t& axis : axes) axis = at::maybe_wrap_dim(axis, op[0].dim() + std::ssize(axes));
  std::ranges::sort(axes);
  at::Tensor result = op[0];
  for (const std::int64_t axis : axes) result = result.unsqueeze(axis);
  return {moved(op, result)};
}

Values concatenate(Op op) { return {at::cat(op.tensors(), op.axis(0))}; }

Values split(Op op) {
  const Integers lengths = op.attribute_or_input("split", 1);
  Values parts;
  for (const at::Tensor& part : lengths.empty() ? op[0].chunk(std::ssize(op.node.outputs), op.axis(0))
                                                : op[0].split_with_sizes(lengths, op.axis(0)))
    parts.push_back(moved(op, part));
  return parts;
}

Values slice(Op op) {
  const Integers starts = op.attribute_or_input("starts", 1);
  const Integers ends = op.attribute_or_input("ends", 2);
  const Integers axes = op.attribute_or_input("axes", 3);
  const Integers steps = op.attribute_or_input("steps", 4);
  at::Tensor result = op[0];
  for (std::size_t place = 0; place < starts.size(); ++place) {
    const std::int64_t axis = axes.empty() ? static_cast<std::int64_t>(place) : axes.at(place);
    const std::int64_t length = result.size(axis);
    const std::int64_t step = steps.empty() ? 1 : std::clamp(steps.at(place), -length - 1, length + 1);
    // Counted from the other end, a backward slice is a forward one.
    const auto mirrored = [&](std::int64_t index, std::int64_t lowest) {
      return length - 1 - std::max(lowest, std::min(index < 0 ? index + length : index, length - 1));
    };
    result = step < 0 ? result.flip(axis).slice(axis, mirrored(starts[place], 0),
                                                mirrored(ends.at(place), -1), -step)
                      : result.slice(axis, starts[place], ends.at(place), step);
  }
  return {moved(op, result)};
}

at::Tensor from_the_start(const at::Tensor& indices, std::int64_t length) {
  return at::where(indices < 0, indices + length, indices).to(at::kLong);
}

Values gather(Op op) {
  const std::int64_t axis = op.axis(0);
  if (op[1].dim() == 0 && !op.input(1).varies)
    return {moved(op, op[0].select(axis, op.integers_in(1).at(0)))};
  Integers sizes = op[0].sizes().vec();
  sizes.insert(sizes.erase(sizes.begin() + axis), op[1].sizes().begin(), op[1].sizes().end());
  Operation::affordable(sizes);
  return {
      moved(op, op[0].index_select(axis, from_the_start(op[1].flatten(), op[0].size(axis))).reshape(sizes))};
}

c10::List<std::optional<at::Tensor>> index_of_each_axis(Op op) {
  if (op.integer("batch_dims", 0) != 0 || op.text("reduction", "none") != "none")
    Operation::refuse("this form of it");
  c10::List<std::optional<at::Tensor>> indices;
  for (const at::Tensor& along : op[1].unbind(-1)) indices.push_back(along);
  return indices;
}

Values shape(Op op) {
  return {list_like(op, op[0].sizes()).slice(0, op.integer("start", 0), op.integer("end", op[0].dim()))};
}

Values filled(Op op) {
  const at::Tensor value = op.states("value") ? op.node.attributes.at("value").tensor : at::zeros({});
  return {value.reshape({}).to(op[0].device()).expand(Operation::affordable(op.integers_in(0))).contiguous()};
}

Values range(Op op) {
  const double start = op.reals_in(0).at(0);
  const double step = op.reals_in(2).at(0);
  const double count = std::ceil((op.reals_in(1).at(0) - start) / step);
  const Integers sizes{count > 0 ? static_cast<std::int64_t>(std::min(count, 1e18)) : 0};
  return {at::arange(Operation::affordable(sizes)[0], op[0].options()) * op[2] + op[0]};
}

Values tile(Op op) {
  Integers all = op.integers_in(1);
  all.push_back(op[0].numel());
  Operation::affordable(all);
  return {op[0].repeat(op.integers_in(1))};
}

Values pad(Op op) {
  Integers pads = op.attribute_or_input("pads", 1);
  if (op.has(3)) {
    const Integers axes = op.integers_in(3);
    const Integers listed = std::exchange(pads, Integers(2 * op[0].dim()));
    for (std::size_t place = 0; place < axes.size(); ++place) {
      const std::int64_t axis = at::maybe_wrap_dim(axes[place], op[0].dim());
      pads.at(axis) = listed.at(place);
      pads.at(axis + op[0].dim()) = listed.at(place + axes.size());
    }
  }
  return {padded(op[0], pads, op.text("mode", "constant"),
                 op.has(2) ? op.reals_in(2).at(0) : op.real("value", 0))};
}

Values depth_to_space(Op op) {
  const std::int64_t block = std::clamp<std::int64_t>(op.integer("blocksize", 1), 0, 1 << 15);
  const at::Tensor x = op.text("mode", "DCR") == "DCR"
                           ? op[0].unflatten(1, {block * block, -1}).transpose(1, 2).flatten(1, 2)
                           : op[0];
  return {at::pixel_shuffle(x, block)};
}

Values space_to_depth(Op op) {
  const std::int64_t block = std::clamp<std::int64_t>(op.integer("blocksize", 1), 0, 1 << 15);
  return {at::pixel_unshuffle(op[0], block).unflatten(1, {-1, block * block}).transpose(1, 2).flatten(1, 2)};
}

// Floats of any width run as fp32.
Values cast(Op op, at::ScalarType type) { return {op[0].to(at::isFloatingType(type) ? at::kFloat : type)}; }

Values dropout(Op op) {
  if (op.has(2) && op.integers_in(2).at(0) != 0) Operation::refuse("training mode");
  return {op.input(0), at::ones(op[0].sizes(), op[0].options().dtype(at::kBool))};
}

}  // namespace

at::Tensor padded(const at::Tensor& x, const Integers& pads, const std::string& mode, double value) {
  if (std::ssize(pads) != 2 * x.dim()) Operation::refuse("padding for other axes than the tensor's");
  Integers from_the_last;
  Integers sizes;
  for (std::int64_t axis = x.dim() - 1; axis >= 0; --axis) {
    const Integers both = Operation::affordable({pads[axis], pads[axis + x.dim()]});
    from_the_last.insert(from_the_last.end(), both.begin(), both.end());
    sizes.push_back(x.size(axis) + both[0] + both[1]);
  }
  Operation::affordable(sizes);
  if (std::ranges::count(pads, 0) == std::ssize(pads)) return x;
  if (mode == "constant") return at::constant_pad_nd(x, from_the_last, value);
  const auto channels = from_the_last.end() - std::min<std::int64_t>(4, std::ssize(from_the_last));
  if (std::count(channels, from_the_last.end(), 0) != 4)
    Operation::refuse("mirroring the batch or the channels");
  return at::pad(x, Integers(from_the_last.begin(), channels),
                 mode == "edge"   ? "replicate"
                 : mode == "wrap" ? "circular"
                                  : mode);
}

Rules layout_rules() {
  return {
      {"Reshape", reshape},
      {"Flatten", flatten},
      {"Transpose", transpose},
      {"Squeeze", squeeze},
      {"Unsqueeze", unsqueeze},
      {"Concat", concatenate},
      {"Split", split},
      {"Slice", slice},
      {"Gather", gather},
      {"Shape", shape},
      {"ConstantOfShape", filled},
      {"Range", range},
      {"Tile", tile},
      {"Pad", pad},
      {"DepthToSpace", depth_to_space},
      {"SpaceToDepth", space_to_depth},
      {"Dropout", dropout},
      {"Identity", [](Op op) { return Values{op.input(0)}; }},
      {"Cast", [](Op op) { return cast(op, scalar_type(op.integer("to", 0))); }},
      {"CastLike", [](Op op) { return cast(op, op[1].scalar_type()); }},
      {"Size", [](Op op) { return Values{list_like(op, {op[0].numel()}).squeeze()}; }},
      {"Expand",
       [](Op op) {
         return Values{op[0].expand(Operation::affordable(at::infer_size(op[0].sizes(), op.integers_in(1))))};
       }},
      {"GatherElements",
       [](Op op) { return Values{op[0].gather(op.axis(0), from_the_start(op[1], op[0].size(op.axis(0))))}; }},
      {"GatherND", [](Op op) { return Values{op[0].index(index_of_each_axis(op))}; }},
      {"ScatterND", [](Op op) { return Values{op[0].index_put(index_of_each_axis(op), op[2])}; }},
      {"Trilu", [](Op op) {
         const std::int64_t diagonal = op.has(1) ? op.integers_in(1).at(0) : 0;
         return Values{op.integer("upper", 1) != 0 ? op[0].triu(diagonal) : op[0].tril(diagonal)};
       }}};
}

}  // namespace abft::onnx_import
