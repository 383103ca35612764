// ONNX's element-wise operators, reductions, norms and matrix products.
#include <numeric>

#include "engine/model/onnx/operation.h"

namespace abft::onnx_import {
namespace {

using Op = const Operation&;
using Tensor = const at::Tensor&;

void add_functions(Rules& all) {
  const std::map<std::string, at::Tensor (*)(Tensor)> unary{{"Abs", at::abs},
                                                            {"Neg", at::neg},
                                                            {"Sqrt", at::sqrt},
                                                            {"Exp", at::exp},
                                                            {"Log", at::log},
                                                            {"Erf", at::erf},
                                                            {"Tanh", at::tanh},
                                                            {"Sigmoid", at::sigmoid},
                                                            {"Relu", at::relu},
                                                            {"Floor", at::floor},
                                                            {"Ceil", at::ceil},
                                                            {"Round", at::round},
                                                            {"Sign", at::sign},
                                                            {"Sin", at::sin},
                                                            {"Cos", at::cos},
                                                            {"Tan", at::tan},
                                                            {"Atan", at::atan},
                                                            {"Mish", at::mish},
                                                            {"Reciprocal", at::reciprocal},
                                                            {"HardSwish", at::hardswish},
                                                            {"Not", at::logical_not},
                                                            {"IsNaN", at::isnan}};
  for (const auto& entry : unary)
    all[entry.first] = [function = entry.second](Op op) { return Values{function(op[0])}; };

  const std::map<std::string, at::Tensor (*)(Tensor, Tensor)> chained{
      {"Add", [](Tensor a, Tensor b) { return a + b; }},
      {"Sum", [](Tensor a, Tensor b) { return a + b; }},
      {"Sub", [](Tensor a, Tensor b) { return a - b; }},
      {"Div", [](Tensor a, Tensor b) { return a.is_floating_point() ? a / b : at::div(a, b, "trunc"); }},
      {"PRelu", [](Tensor x, Tensor slope) { return at::where(x < 0, x * slope, x); }},
      {"Mul", at::multiply},
      {"Min", at::minimum},
      {"Max", at::maximum},
      {"Equal", at::eq},
      {"Less", at::lt},
      {"Greater", at::gt},
      {"LessOrEqual", at::le},
      {"GreaterOrEqual", at::ge},
      {"And", at::logical_and},
      {"Or", at::logical_or},
      {"Xor", at::logical_xor}};
  for (const auto& entry : chained) {
    all[entry.first] = [function = entry.second](Op op) {
      at::Tensor result = op[0];
      for (std::size_t place = 1; place < op.inputs.size(); ++place) {
        Operation::affordable(at::infer_size(result.sizes(), op[place].sizes()));
        result = function(result, op[place]);
      }
      return Values{result};
    };
  }
}

void add_reductions(Rules& all) {
  using Axes = const Integers&;
  const std::map<std::string, at::Tensor (*)(Tensor, Axes, bool)> reductions{
      {"ReduceMean", [](Tensor x, Axes axes, bool keep) { return x.mean(axes, keep); }},
      {"ReduceSum", [](Tensor x, Axes axes, bool keep) { return x.sum(axes, keep); }},
      {"ReduceMax", [](Tensor x, Axes axes, bool keep) { return x.amax(axes, keep); }},
      {"ReduceMin", [](Tensor x, Axes axes, bool keep) { return x.amin(axes, keep); }},
      {"ReduceL1", [](Tensor x, Axes axes, bool keep) { return x.abs().sum(axes, keep); }},
      {"ReduceL2", [](Tensor x, Axes axes, bool keep) { return x.square().sum(axes, keep).sqrt(); }},
      {"ReduceSumSquare", [](Tensor x, Axes axes, bool keep) { return x.square().sum(axes, keep); }},
      {"ReduceLogSumExp", [](Tensor x, Axes axes, bool keep) { return x.logsumexp(axes, keep); }},
      {"ReduceProd", [](Tensor x, Axes axes, bool keep) {
         at::Tensor result = x;
         for (const std::int64_t axis : axes) result = result.prod(axis, true);
         return keep ? result : result.squeeze(axes);
       }}};
  for (const auto& entry : reductions) {
    all[entry.first] = [reduce = entry.second](Op op) {
      Integers axes = op.attribute_or_input("axes", 1);
      if (axes.empty() && op.integer("noop_with_empty_axes", 0) != 0) return Values{op[0]};
      if (axes.empty()) {
        axes.resize(op[0].dim());
        std::iota(axes.begin(), axes.end(), 0);
      }
      return Values{reduce(op[0], axes, op.integer("keepdims", 1) != 0)};
    };
  }
}

// Before opset 13, it runs over all axes from the given one on.
Values softmax(Op op) {
  const auto along = [&](Tensor x, std::int64_t axis) {
    return op.node.type == "LogSoftmax" ? x.log_softmax(axis) : x.softmax(axis);
  };
  if (op.integer("opset", op.opset) >= 13) return {along(op[0], op.axis(-1))};
  const std::int64_t axis = op.axis(1);
  if (axis + 1 == op[0].dim()) return {along(op[0], axis)};
  return {along(op[0].flatten(axis), axis).reshape(op[0].sizes())};
}

Values clip(Op op) {
  const auto bound = [&](const char* name, std::size_t place) -> std::optional<at::Scalar> {
    if (!op.has(place)) return op.states(name) ? std::optional(op.real(name, 0)) : std::nullopt;
    return op[0].is_floating_point() ? at::Scalar(op.reals_in(place).at(0)) : op.integers_in(place).at(0);
  };
  const auto lowest = bound("min", 1);
  const auto highest = bound("max", 2);
  return {lowest || highest ? op[0].clamp(lowest, highest) : op[0]};
}

Values power(Op op) {
  if (op.input(1).varies || op[1].numel() != 1 || op[1].dim() > op[0].dim())
    return {at::pow(op[0], op[1]).to(op[0].scalar_type())};
  return {at::pow(op[0], op.reals_in(1).at(0)).to(op[0].scalar_type())};
}

Values batch_norm(Op op) {
  if (op.integer("training_mode", 0) != 0) Operation::refuse("training mode");
  return {at::batch_norm(op[0], op[1], op[2], op[3], op[4], false, 0, op.real("epsilon", 1e-5), false)};
}

Values layer_norm(Op op) {
  const at::IntArrayRef sizes = op[0].sizes().slice(op.axis(-1));
  return {at::layer_norm(op[0], sizes, op[1].expand(sizes), op.has(2) ? op[2].expand(sizes) : at::Tensor(),
                         op.real("epsilon", 1e-5))};
}

// Opset 18 has one scale for each group, and later ones have one for each channel.
Values group_norm(Op op) {
  const std::int64_t channels = op[0].size(1);
  const auto for_each_channel = [&](Tensor x) {
    return x.unsqueeze(1).expand({-1, channels / std::max<std::int64_t>(x.numel(), 1)}).flatten();
  };
  const std::int64_t groups = op.integer("num_groups", channels);
  if (groups < 1) Operation::refuse("a norm without groups");
  return {at::group_norm(op[0], groups, for_each_channel(op[1]), for_each_channel(op[2]),
                         op.real("epsilon", 1e-5))};
}

Values local_response_norm(Op op) {
  const std::int64_t size = op.integer("size", 1);
  Integers pads(2 * op[0].dim());
  pads.at(1) = (size - 1) / 2;
  pads.at(1 + op[0].dim()) = size / 2;
  const at::Tensor means = padded(op[0].square(), pads, "constant", 0).unfold(1, size, 1).mean(-1);
  return {op[0] / (means * op.real("alpha", 1e-4) + op.real("bias", 1)).pow(op.real("beta", 0.75))};
}

Values matrix_product(Op op) {
  const bool weight_is_right = !op.input(1).varies && op[1].dim() <= 2;
  const auto multiply = [&] { return at::matmul(op[0], op[1]); };
  if (weight_is_right) return {as_layer(op, op.input(1), op.input(0), {}, -1, {-1}, multiply)};
  return {as_layer(op, op.input(0), op.input(1), {}, -2, {-1, 1}, multiply)};
}

Values general_product(Op op) {
  const bool is_transposed = op.integer("transB", 0) != 0;
  const at::Tensor left = op.integer("transA", 0) != 0 ? op[0].t() : op[0];
  const at::Tensor right = is_transposed ? op[1] : op[1].t();
  const double alpha = op.real("alpha", 1);
  const double beta = op.real("beta", 1);
  const bool is_linear =
      alpha == 1 && beta == 1 && (!op.has(2) || op[2].sizes() == right.sizes().slice(0, 1));
  const auto multiply = [&] { return at::linear(left, right, is_linear ? op.optional(2) : at::Tensor()); };
  const Value bias = is_linear && op.has(2) ? op.input(2) : Value();
  const Value y = op.input(1).varies
                      ? as_layer(op, op.input(0), op.input(1), bias, op.integer("transA", 0) != 0 ? 1 : 0,
                                 {-1, 1}, multiply)
                      : as_layer(op, op.input(1), op.input(0), bias, is_transposed ? 0 : 1, {-1}, multiply);
  if (is_linear) return {y};
  return {op.has(2) ? at::add(y.tensor * alpha, op[2], beta) : y.tensor * alpha};
}

Values einsum(Op op) { return {at::einsum(op.text("equation", ""), op.tensors())}; }

Values place_of_extreme(Op op) {
  if (op.integer("select_last_index", 0) != 0) Operation::refuse("select_last_index");
  const bool keep = op.integer("keepdims", 1) != 0;
  return {op.node.type == "ArgMax" ? op[0].argmax(op.axis(0), keep) : op[0].argmin(op.axis(0), keep)};
}

Values top_k(Op op) {
  const auto [values, places] =
      op[0].topk(op.attribute_or_input("k", 1).at(0), op.axis(-1), op.integer("largest", 1) != 0);
  return {values, places};
}

Values running_sum(Op op) {
  if (op.integer("exclusive", 0) != 0 || op.integer("reverse", 0) != 0)
    Operation::refuse("an exclusive or reverse sum");
  return {op[0].cumsum(op.integers_in(1).at(0))};
}

}  // namespace

Rules arithmetic_rules() {
  Rules all;
  add_functions(all);
  add_reductions(all);
  const std::map<std::string, at::Tensor (*)(Op)> with_attributes{
      {"LeakyRelu", [](Op op) { return at::leaky_relu(op[0], op.real("alpha", 0.01)); }},
      {"Elu", [](Op op) { return at::elu(op[0], op.real("alpha", 1)); }},
      {"Celu", [](Op op) { return at::celu(op[0], op.real("alpha", 1)); }},
      {"Selu", [](Op op) { return at::elu(op[0], op.real("alpha", 1.6732632), op.real("gamma", 1.050701)); }},
      {"HardSigmoid",
       [](Op op) { return (op[0] * op.real("alpha", 0.2)).add_(op.real("beta", 0.5)).clamp_(0, 1); }},
      {"Gelu", [](Op op) { return at::gelu(op[0], op.text("approximate", "none")); }},
      {"QuickGelu", [](Op op) { return op[0] * (op[0] * op.real("alpha", 1.702)).sigmoid(); }},
      {"Swish", [](Op op) { return op[0] * (op[0] * op.real("alpha", 1)).sigmoid(); }},
      {"Softplus", [](Op op) { return at::softplus(op[0]); }},
      {"Softsign", [](Op op) { return op[0] / (op[0].abs() + 1); }},
      {"Mod",
       [](Op op) {
         return op.integer("fmod", 0) != 0 ? at::fmod(op[0], op[1]) : at::remainder(op[0], op[1]);
       }},
      {"Where", [](Op op) { return at::where(op[0], op[1], op[2]); }},
      {"LpNormalization",
       [](Op op) { return op[0] / op[0].norm(op.integer("p", 2), op.axis(-1), true).clamp_min(1e-38); }}};
  for (const auto& entry : with_attributes)
    all[entry.first] = [function = entry.second](Op op) { return Values{function(op)}; };
  all.insert({{"Pow", power},
              {"Softmax", softmax},
              {"LogSoftmax", softmax},
              {"Clip", clip},
              {"BatchNormalization", batch_norm},
              {"LayerNormalization", layer_norm},
              {"InstanceNormalization", group_norm},
              {"GroupNormalization", group_norm},
              {"LRN", local_response_norm},
              {"MatMul", matrix_product},
              {"Gemm", general_product},
              {"Einsum", einsum},
              {"ArgMax", place_of_extreme},
              {"ArgMin", place_of_extreme},
              {"TopK", top_k},
              {"CumSum", running_sum}});
  return all;
}

}  // namespace abft::onnx_import
