#include "engine/model/torch_math.h"

#include "engine/model/torch_scope.h"

namespace abft {
namespace {

at::Tensor applied(const std::string& name, const at::Tensor& x) {
  if (name == "softmax") return at::stack({x, at::ones_like(x)}, 1).softmax(1).select(1, 0);
  if (name == "layer_norm")
    return at::layer_norm(at::stack({x, at::ones_like(x), -at::ones_like(x)}, 1), {3}).select(1, 0);
  if (name == "gelu") return at::gelu(x);
  if (name.starts_with("to_")) return x.to(name == "to_fp16" ? at::kHalf : at::kBFloat16);
  std::vector<c10::IValue> stack{x};
  c10::Dispatcher::singleton().findSchemaOrThrow(("aten::" + name).c_str(), "").callBoxed(stack);
  return stack.front().toTensor();
}

}  // namespace

bool torch_has_gpu() { return choose_device(Device::automatic).device == Device::cuda; }

std::function<void(std::span<const double>, std::span<double>)> torch_function(const std::string& name,
                                                                               bool in_double, bool on_gpu) {
  if (name.empty()) return {};
  return [=](std::span<const double> inputs, std::span<double> results) {
    const TorchScope scope;
    // Whole vectors only: a remainder would go through other code, and a result depend on its place.
    constexpr std::int64_t kLanes = 64;
    const auto count = std::ssize(inputs);
    const at::Tensor x =
        at::ones({(count + kLanes - 1) / kLanes * kLanes}, in_double ? at::kDouble : at::kFloat);
    x.slice(0, 0, count).copy_(at::from_blob(const_cast<double*>(inputs.data()), {count}, at::kDouble));
    at::from_blob(results.data(), {count}, at::kDouble)
        .copy_(applied(name, x.to(on_gpu ? at::kCUDA : at::kCPU)).slice(0, 0, count));
  };
}

std::string torch_expression(const std::string& name) {
  if (name == "softmax") return "torch.stack([x, x**0], 1).softmax(1)[:, 0]";
  if (name == "layer_norm") return "torch.layer_norm(torch.stack([x, x**0, -x**0], 1), [3])[:, 0]";
  if (name.starts_with("to_")) return name == "to_fp16" ? "x.half()" : "x.bfloat16()";
  return "torch.ops.aten." + name + "(x)";
}

}  // namespace abft
