#pragma once

#include <functional>
#include <span>
#include <string>

// LibTorch's element-wise math, for the numerics lab.
namespace abft {

bool torch_has_gpu();  // And our kernels for it.

// An ATen operator by name, or one of softmax, layer_norm, to_fp16 and to_bf16. Empty for an empty name.
std::function<void(std::span<const double>, std::span<double>)> torch_function(const std::string& name,
                                                                               bool in_double, bool on_gpu);
std::string torch_expression(const std::string& name);  // The same in Python, of a vector x.

}  // namespace abft
