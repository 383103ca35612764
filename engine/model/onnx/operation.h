#pragma once

#include "engine/common/error.h"
#include "engine/model/onnx/onnx_file.h"

// Gives the rule for one ONNX operator its inputs and attributes. A rule makes ATen calls, which the tracer
// records like those of any other model.
namespace abft::onnx_import {

// The 8-bit integers that a tensor's values stand for: value = scale × (code − zero point).
struct Grid {
  at::Tensor scale;    // It broadcasts against the tensor.
  int zero_point = 0;  // For codes from −128 to 127.
  bool has_one_zero_point = true;
};

struct Value {
  at::Tensor tensor;  // Integer codes that depend on the sample are held in floats.
  bool varies = false;
  at::ScalarType code_type = at::kByte;  // Of the last quantiser before it.
  std::optional<Grid> grid;
  at::Tensor accumulator_step;  // Set where it is a quantised layer's integer sums, times this.
  at::Tensor bias_step;         // Set where it is a dequantised 32-bit bias.

  Value(at::Tensor own = {}) : tensor(std::move(own)) {}
};

using Values = std::vector<Value>;

struct Operation {
  const Node& node;
  Values inputs;
  std::int64_t opset = 0;
  std::string layer_name;
  std::int64_t batch = 1;
  std::int64_t exported_batch = 0;  // 0 where the model takes any.

  bool has(std::size_t place) const { return place < inputs.size() && inputs[place].tensor.defined(); }
  const Value& input(std::size_t place) const;
  const at::Tensor& operator[](std::size_t place) const { return input(place).tensor; }
  at::Tensor optional(std::size_t place) const { return has(place) ? inputs[place].tensor : at::Tensor(); }

  std::vector<at::Tensor> tensors() const;

  // These read an input that is the same for every sample, such as a shape.
  Integers integers_in(std::size_t place) const;
  std::vector<double> reals_in(std::size_t place) const;

  bool states(const std::string& name) const { return node.attributes.contains(name); }
  Integers integers(const std::string& name, const Integers& otherwise = {}) const {
    return states(name) ? node.attributes.at(name).integers : otherwise;
  }
  std::int64_t integer(const std::string& name, std::int64_t otherwise) const {
    return integers(name, {otherwise}).at(0);
  }
  double real(const std::string& name, double otherwise) const {
    return states(name) ? node.attributes.at(name).reals.at(0) : otherwise;
  }
  std::string text(const std::string& name, const std::string& otherwise) const {
    return states(name) ? node.attributes.at(name).text : otherwise;
  }

  // Later opsets made inputs of many attributes.
  Integers attribute_or_input(const std::string& name, std::size_t place) const {
    return has(place) ? integers_in(place) : integers(name);
  }

  std::int64_t axis(std::int64_t otherwise) const {
    return at::maybe_wrap_dim(integer("axis", otherwise), (*this)[0].dim());
  }

  [[noreturn]] static void refuse(const std::string& form) {
    throw InputError(form + " is not supported. Export the model without it.");
  }

  // Passes the sizes of a tensor that a few numbers in the file would make, unless it is absurdly large.
  static Integers affordable(Integers sizes);
};

using Rule = std::function<Values(const Operation&)>;
using Rules = std::map<std::string, Rule>;

Rules arithmetic_rules();
Rules layout_rules();
Rules window_rules();
Rules quantised_rules();

// All of the above.
const Rules& rules();

// Before the values of each axis, and then after those of each, as ONNX lists them.
at::Tensor padded(const at::Tensor& x, const Integers& pads, const std::string& mode, double value);

// Runs a product of these two operands as a named layer, which is an int8 one if both are quantised.
// `channel_axis` is the weight's axis of output channels, and a channel's step is shaped as `step_shape`.
Value as_layer(const Operation& op, const Value& weight, const Value& input, const Value& bias,
               std::int64_t channel_axis, const Integers& step_shape,
               const std::function<at::Tensor()>& multiply);

}  // namespace abft::onnx_import
