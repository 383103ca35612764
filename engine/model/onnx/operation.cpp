#include "engine/model/onnx/operation.h"

namespace abft::onnx_import {
namespace {

template <class Number>
std::vector<Number> numbers_in(const Value& value) {
  if (value.varies) Operation::refuse("a size or scale that depends on the sample");
  const at::Tensor dense = value.tensor.to(at::kCPU, c10::CppTypeToScalarType<Number>::value).contiguous();
  return {dense.const_data_ptr<Number>(), dense.const_data_ptr<Number>() + dense.numel()};
}

}  // namespace

const Value& Operation::input(std::size_t place) const {
  if (!has(place)) throw InputError("lacks an input. Save the model again.");
  return inputs[place];
}

Integers Operation::integers_in(std::size_t place) const { return numbers_in<std::int64_t>(input(place)); }
std::vector<double> Operation::reals_in(std::size_t place) const {
  // The tracer keeps all floats at 32 bits.
  const std::vector<float> numbers = numbers_in<float>(input(place));
  return {numbers.begin(), numbers.end()};
}

std::vector<at::Tensor> Operation::tensors() const {
  std::vector<at::Tensor> all(inputs.size());
  for (std::size_t place = 0; place < all.size(); ++place) all[place] = input(place).tensor;
  return all;
}

Integers Operation::affordable(Integers sizes) {
  constexpr double kMostValues = 1 << 27;
  double values = 1;
  for (const std::int64_t side : sizes) values *= std::max(1.0, std::abs(static_cast<double>(side)));
  if (values > kMostValues) refuse("a tensor of over 134 million values");
  return sizes;
}

const Rules& rules() {
  static const Rules all = [] {
    Rules joined;
    for (const auto family : {arithmetic_rules, layout_rules, window_rules, quantised_rules})
      joined.merge(family());
    return joined;
  }();
  return all;
}

}  // namespace abft::onnx_import
