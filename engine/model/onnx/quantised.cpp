// ONNX's quantisation. An operator on integers is its floating-point twin between dequantisers and a
// quantiser, so QOperator models take the same path as QDQ ones. A product of two dequantised tensors becomes
// an int8 layer with their scales, which multiplies the integers again.
#include "engine/model/graph/tracer.h"
#include "engine/model/onnx/operation.h"

namespace abft::onnx_import {
namespace {

using Op = const Operation&;

// A scale and a zero point, shaped to broadcast against the tensor that they are for.
struct Coding {
  at::Tensor scale;
  at::Tensor zero_point;
  at::ScalarType type;

  Coding(Op op, std::size_t place, const Value& coded, std::int64_t axis, at::ScalarType otherwise)
      : scale(op[place]),
        zero_point(op.has(place + 1) ? op[place + 1].to(at::kFloat) : at::zeros_like(scale)),
        type(op.has(place + 1) ? op[place + 1].scalar_type() : otherwise) {
    if (op.integer("block_size", 0) != 0) Operation::refuse("quantisation in blocks");
    if (op.input(place).varies || (op.has(place + 1) && op.input(place + 1).varies))
      Operation::refuse("a scale that depends on the sample");
    if (!scale.gt(0).all().item<bool>() || !scale.isfinite().all().item<bool>())
      Operation::refuse("a scale that is not above 0");
    for (at::Tensor* each : {&scale, &zero_point}) {
      Integers shape(each->numel() == 1 ? 0 : coded.tensor.dim(), 1);
      if (!shape.empty()) shape[at::maybe_wrap_dim(axis, coded.tensor.dim())] = -1;
      *each = each->reshape(shape);
    }
  }

  bool is_centred() const { return !zero_point.any().item<bool>(); }
};

Value dequantised(Op op, const Value& codes, std::size_t scale_place, std::int64_t axis) {
  const Coding coding(op, scale_place, codes, axis,
                      codes.tensor.is_floating_point() ? codes.code_type : codes.tensor.scalar_type());
  const at::Tensor numbers = codes.tensor.to(at::kFloat);
  Value value =
      coding.is_centred() ? numbers * coding.scale : (numbers - coding.zero_point).mul_(coding.scale);
  value.varies = codes.varies;
  if (coding.type == at::kInt) value.bias_step = coding.scale;
  if (coding.type != at::kByte && coding.type != at::kChar) return value;
  const at::Tensor zero = coding.zero_point.max();
  value.grid = {coding.scale, zero.item<int>() - (coding.type == at::kByte ? 128 : 0),
                coding.zero_point.eq(zero).all().item<bool>()};
  return value;
}

Value quantised(Op op, const Value& real, std::size_t scale_place) {
  static const std::map<at::ScalarType, std::pair<int, int>> kCodes{{at::kByte, {0, 255}},
                                                                    {at::kChar, {-128, 127}},
                                                                    {at::kUInt16, {0, 65535}},
                                                                    {at::kShort, {-32768, 32767}}};
  const std::int64_t stated_type = op.integer("output_dtype", 0);
  const Coding coding(op, scale_place, real, op.integer("axis", 1),
                      stated_type != 0 ? scalar_type(stated_type) : at::kByte);
  if (!kCodes.contains(coding.type)) Operation::refuse("quantisation to this type");
  // Integer sums are rescaled in one step, as ONNX Runtime does it, so that ties fall the same way.
  const at::Tensor steps =
      real.accumulator_step.defined()
          ? (real.tensor / real.accumulator_step).round_().mul_(real.accumulator_step / coding.scale)
          : real.tensor / coding.scale;
  steps.round_();
  if (!coding.is_centred()) steps.add_(coding.zero_point);
  Value codes = steps.clamp_(kCodes.at(coding.type).first, kCodes.at(coding.type).second);
  codes.code_type = coding.type;
  return codes;
}

// Each operand comes as its codes, its scale and its zero point.
Values operands_at(Op op, const std::vector<std::size_t>& places, std::int64_t channel_axis = -1) {
  Values operands;
  for (const std::size_t place : places)
    operands.push_back(dequantised(op, op.input(place), place + 1, channel_axis));
  return operands;
}

Values run_twin(Op op, const std::string& type, Values operands, std::size_t output_scale) {
  if (op.integer("channels_last", 0) != 0) Operation::refuse("channels_last");
  Node node = op.node;
  node.type = type;
  const Value real = rules().at(type)({node, std::move(operands), op.opset, op.layer_name}).at(0);
  return {op.has(output_scale) ? quantised(op, real, output_scale) : real};
}

// The bias counts in steps of the accumulator.
Values run_with_bias(Op op, const std::string& type, std::int64_t channel_axis, std::size_t bias,
                     std::size_t output_scale) {
  Values operands = operands_at(op, {0, 3}, channel_axis);
  if (op.has(bias)) {
    const at::Tensor step = op[1].flatten() * op[4].flatten();
    operands.emplace_back(op[bias].to(at::kFloat) * step * op.real("alpha", 1)).bias_step = step;
  }
  return run_twin(op, type, operands, output_scale);
}

Values concatenate_quantised(Op op) {
  std::vector<std::size_t> places;
  for (std::size_t place = 2; place < op.inputs.size(); place += 3) places.push_back(place);
  return run_twin(op, "Concat", operands_at(op, places), 0);
}

Quantisation quantisation_of(const Value& weight, const Grid& of_weight, const Grid& of_input,
                             std::int64_t channel_axis) {
  const at::Tensor scales = of_weight.scale.cpu().contiguous();
  const bool is_by_channel =
      !weight.varies && scales.dim() > 1 && scales.size(channel_axis) == scales.numel();
  if ((scales.numel() > 1 && !is_by_channel) || of_input.scale.numel() > 1 || !of_weight.has_one_zero_point)
    Operation::refuse("a scale for each input channel, or a zero point for each channel,");
  return {{scales.const_data_ptr<float>(), scales.const_data_ptr<float>() + scales.numel()},
          of_input.scale.item<double>(),
          of_weight.zero_point,
          of_input.zero_point};
}

}  // namespace

Value as_layer(Op op, const Value& weight, const Value& input, const Value& bias, std::int64_t channel_axis,
               const Integers& step_shape, const std::function<at::Tensor()>& multiply) {
  const bool is_integer = weight.grid && input.grid;
  describe_next_gemm({op.layer_name, is_integer
                                         ? quantisation_of(weight, *weight.grid, *input.grid, channel_axis)
                                         : Quantisation()});
  Value y = multiply();
  describe_next_gemm({});
  if (!is_integer) return y;
  const at::Tensor step = weight.grid->scale.flatten() * input.grid->scale.flatten();
  if (!bias.tensor.defined() ||
      (bias.bias_step.defined() && at::allclose(bias.bias_step.flatten(), step, 1e-6, 0)))
    y.accumulator_step = step.numel() == 1 ? step.reshape({}) : step.reshape(step_shape);
  return y;
}

Rules quantised_rules() {
  Rules all{
      {"QuantizeLinear", [](Op op) { return Values{quantised(op, op.input(0), 1)}; }},
      {"DequantizeLinear",
       [](Op op) { return Values{dequantised(op, op.input(0), 1, op.integer("axis", 1))}; }},
      {"QLinearConv", [](Op op) { return run_with_bias(op, "Conv", 0, 8, 6); }},
      {"QGemm", [](Op op) { return run_with_bias(op, "Gemm", op.integer("transB", 0) != 0 ? 0 : 1, 6, 7); }},
      {"QLinearConcat", concatenate_quantised}};
  for (const std::string type : {"MatMul", "Add", "Mul"})
    all["QLinear" + type] = [type](Op op) { return run_twin(op, type, operands_at(op, {0, 3}), 6); };
  for (const std::string type : {"Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool"})
    all["QLinear" + type] = [type](Op op) { return run_twin(op, type, operands_at(op, {0}), 3); };
  return all;
}

}  // namespace abft::onnx_import
