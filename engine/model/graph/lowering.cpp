#include <map>
#include <set>

#include "engine/common/error.h"
#include "engine/model/graph/interceptor.h"

namespace abft {
namespace {

using Stack = std::vector<c10::IValue>;

// One call of an operator, with its arguments by name.
class Lowering {
 public:
  Lowering(Interceptor& model, const c10::OperatorHandle& op, const Stack& stack)
      : model_(model), op_(op), stack_(stack) {}

  Stack convolution() const {
    const at::Tensor x = tensor("input");
    const at::Tensor w = tensor("weight");
    const std::int64_t groups = value("groups").toInt();
    if (value("transposed").toBool()) return unprotected("a transposed convolution is not opened into GEMMs");
    if (w.dim() > 4) return unprotected("a 3-D convolution is not opened into GEMMs");
    if (!model_.passes_as_weight(w) || !model_.passes_as_weight(value("bias")))
      return unprotected("its weight depends on the image");
    if (groups > 1 && model_.has_several_windows(x))
      return unprotected("it has both groups and several windows for each image");
    const bool flat = w.dim() == 3;
    const auto both_axes = [&](const char* name, std::int64_t neutral) {
      const std::vector<std::int64_t> given = value(name).toIntVector();
      return std::vector{flat ? neutral : given.front(), given.back()};
    };
    GemmNode gemm;
    gemm.kind = GemmKind::convolution;
    gemm.stride = both_axes("stride", 1);
    gemm.padding = both_axes("padding", 0);
    gemm.dilation = both_axes("dilation", 1);
    gemm.groups = groups;
    if (flat) return {model_.add_gemm(gemm, w.unsqueeze(2), x.unsqueeze(2), tensor("bias")).squeeze(2)};
    return {model_.add_gemm(gemm, w, x, tensor("bias"))};
  }

  Stack linear() const {
    const at::Tensor w = tensor("weight");
    const at::Tensor bias = tensor("bias");
    if (w.dim() == 2 && model_.passes_as_weight(w) && model_.passes_as_weight(bias) &&
        (!bias.defined() || bias.dim() == 1)) {
      return {model_.add_gemm({}, w, tensor("input"), bias)};
    }
    const at::Tensor y = multiply(tensor("input"), w.t());
    return {bias.defined() ? y + bias : y};
  }

  Stack product() const { return {multiply(stack_[0].toTensor(), stack_[1].toTensor())}; }

  Stack product_and_sum() const {
    const at::Tensor y = multiply(stack_[1].toTensor(), stack_[2].toTensor());
    const at::Scalar alpha = value("alpha").toScalar();
    const at::Scalar beta = value("beta").toScalar();
    const at::Tensor scaled = alpha.equal(1) ? y : y * alpha;
    return {beta.equal(0) ? scaled : at::add(scaled, stack_[0].toTensor(), beta)};
  }

  Stack scaled_dot_product_attention() const {
    if (value("dropout_p").toDouble() > 0)
      throw InputError("uses dropout in its attention. Call model.eval() before saving.");
    const at::Tensor query = tensor("query");
    const auto for_each_head = [&](const at::Tensor& shared) {
      const bool fewer_heads = shared.dim() > 3 && shared.size(-3) < query.size(-3);
      return fewer_heads ? shared.repeat_interleave(query.size(-3) / shared.size(-3), -3) : shared;
    };
    const at::Tensor key = for_each_head(tensor("key"));
    const at::Tensor mask =
        value("is_causal").toBool()
            ? at::ones({query.size(-2), key.size(-2)}, query.options().dtype(at::kBool)).tril()
            : tensor("attn_mask");
    Stack results{
        attend(query, key, for_each_head(tensor("value")), mask, value("scale").toOptional<double>()).first};
    results.resize(op_.schema().returns().size(), at::empty({0}));
    return results;
  }

  Stack multi_head_attention() const {
    const auto [y, weights] =
        attend_by_heads(tensor("query"), tensor("key"), tensor("value"), value("num_head").toInt());
    return {y, value("average_attn_weights").toBool() ? weights.mean(1) : weights};
  }

  Stack encoder_layer() const {
    const auto norm = [&](const at::Tensor& x, const std::string& number) {
      return at::layer_norm(x, {x.size(-1)}, tensor("norm_weight_" + number), tensor("norm_bias_" + number),
                            value("eps").toDouble());
    };
    const auto attention = [&](const at::Tensor& x) {
      return attend_by_heads(x, x, x, value("num_heads").toInt()).first;
    };
    const auto feed_forward = [&](const at::Tensor& x) {
      const at::Tensor hidden = at::linear(x, tensor("ffn_weight_1"), tensor("ffn_bias_1"));
      return at::linear(value("use_gelu").toBool() ? at::gelu(hidden) : at::relu(hidden),
                        tensor("ffn_weight_2"), tensor("ffn_bias_2"));
    };
    const at::Tensor source = tensor("src");
    if (value("norm_first").toBool()) {
      const at::Tensor x = source + attention(norm(source, "1"));
      return {x + feed_forward(norm(x, "2"))};
    }
    const at::Tensor x = norm(source + attention(source), "1");
    return {norm(x + feed_forward(x), "2")};
  }

  Stack unprotected(const std::string& reason) const {
    model_.note_uncovered(plain_name_of(op_), reason);
    Stack stack = stack_;
    model_.record(op_, stack);
    return stack;
  }

 private:
  const c10::IValue& value(const std::string& name) const {
    const std::optional<int> index = op_.schema().argumentIndexWithName(name);
    if (!index)
      throw InputError(
          c10::str("uses a form of ", op_.operator_name(), " without `", name, "`, which is not supported."));
    return stack_[*index];
  }
  at::Tensor tensor(const std::string& name) const {
    return value(name).isNone() ? at::Tensor() : value(name).toTensor();
  }

  // The one constant matrix that an operand is or repeats, if there is one.
  at::Tensor weight_in(at::Tensor operand) const {
    if (model_.varies(operand)) return {};
    while (operand.dim() > 2 && (operand.size(0) == 1 || operand.stride(0) == 0)) operand = operand[0];
    return operand.dim() == 2 ? operand : at::Tensor();
  }

  at::Tensor multiply(const at::Tensor& left, const at::Tensor& right) const {
    if (right.dim() == 1) return multiply(left, right.unsqueeze(1)).squeeze(-1);
    if (left.dim() == 1) return multiply(left.unsqueeze(0), right).squeeze(-2);
    const auto leading = [](const at::Tensor& operand) {
      return operand.sizes().slice(0, operand.dim() - 2);
    };
    const auto broadcast = [shared =
                                at::infer_size(leading(left), leading(right))](const at::Tensor& operand) {
      std::vector<std::int64_t> sizes = shared;
      sizes.insert(sizes.end(), {operand.size(-2), operand.size(-1)});
      return operand.sizes() == sizes ? operand : operand.expand(sizes);
    };
    if (const at::Tensor w = weight_in(right); w.defined())
      return model_.add_gemm({}, w.t(), broadcast(left), {});
    if (const at::Tensor w = weight_in(left); w.defined())
      return model_.add_gemm({}, w, broadcast(right).mT(), {}).mT();
    return model_.add_gemm({.kind = GemmKind::product}, broadcast(left), broadcast(right), {});
  }

  // A boolean mask is true where attention is allowed. Returns the output and the attention weights.
  std::pair<at::Tensor, at::Tensor> attend(const at::Tensor& query, const at::Tensor& key,
                                           const at::Tensor& values, const at::Tensor& mask,
                                           std::optional<double> scale) const {
    at::Tensor scores = multiply(query, key.mT());
    scores.mul_(scale.value_or(1 / std::sqrt(query.size(-1))));
    if (mask.defined())
      scores = mask.is_floating_point() ? scores + mask : scores.masked_fill(mask.logical_not(), -INFINITY);
    const at::Tensor weights = mask.defined() ? at::_safe_softmax(scores, -1) : scores.softmax(-1);
    return {multiply(weights, values), weights};
  }

  std::pair<at::Tensor, at::Tensor> attend_by_heads(const at::Tensor& query, const at::Tensor& key,
                                                    const at::Tensor& values, std::int64_t heads) const {
    const at::Tensor weight = tensor("qkv_weight");
    const at::Tensor bias = tensor("qkv_bias");
    std::vector<at::Tensor> parts{query, key, values};
    if (query.is_same(key) && key.is_same(values)) {
      parts = at::linear(query, weight, bias).chunk(3, -1);
    } else {
      for (int part = 0; part < 3; ++part)
        parts[part] = at::linear(parts[part], weight.chunk(3)[part], bias.chunk(3)[part]);
    }
    for (at::Tensor& part : parts) part = part.unflatten(-1, {heads, -1}).transpose(1, 2);
    // Here a mask marks what is hidden, and type 1 has one row of keys for each image.
    at::Tensor mask = tensor("mask");
    if (mask.defined()) mask = mask.eq(0);
    if (mask.defined() && value("mask_type").toOptional<std::int64_t>() == 1)
      mask = mask.unsqueeze(1).unsqueeze(1);
    const auto [y, weights] = attend(parts[0], parts[1], parts[2], mask, std::nullopt);
    return {at::linear(y.transpose(1, 2).flatten(2), tensor("proj_weight"), tensor("proj_bias")), weights};
  }

  Interceptor& model_;
  const c10::OperatorHandle& op_;
  const Stack& stack_;
};

// PyTorch defines these in terms of the operators below.
bool decomposes(const c10::OperatorHandle& op) {
  static const std::set<std::string_view> kNames{"aten::conv1d",
                                                 "aten::conv2d",
                                                 "aten::conv3d",
                                                 "aten::conv_transpose1d",
                                                 "aten::conv_transpose2d",
                                                 "aten::conv_transpose3d",
                                                 "aten::_convolution_mode",
                                                 "aten::einsum",
                                                 "aten::tensordot",
                                                 "aten::inner",
                                                 "aten::linalg_matmul",
                                                 "aten::linalg_multi_dot",
                                                 "aten::chain_matmul"};
  return kNames.contains(op.operator_name().name) &&
         op.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd);
}

const auto& rules() {
  static const std::map<std::string_view, Stack (Lowering::*)() const> kRules{
      {"aten::convolution", &Lowering::convolution},
      {"aten::_convolution", &Lowering::convolution},
      {"aten::linear", &Lowering::linear},
      {"aten::matmul", &Lowering::product},
      {"aten::mm", &Lowering::product},
      {"aten::bmm", &Lowering::product},
      {"aten::mv", &Lowering::product},
      {"aten::dot", &Lowering::product},
      {"aten::addmm", &Lowering::product_and_sum},
      {"aten::addmv", &Lowering::product_and_sum},
      {"aten::baddbmm", &Lowering::product_and_sum},
      {"aten::scaled_dot_product_attention", &Lowering::scaled_dot_product_attention},
      {"aten::_scaled_dot_product_flash_attention_for_cpu", &Lowering::scaled_dot_product_attention},
      {"aten::_native_multi_head_attention", &Lowering::multi_head_attention},
      {"aten::_transformer_encoder_layer_fwd", &Lowering::encoder_layer}};
  return kRules;
}

}  // namespace

bool holds_gemm(const c10::OperatorHandle& op) {
  return decomposes(op) || rules().contains(op.operator_name().name);
}

bool lower(Interceptor& model, const c10::OperatorHandle& op, Stack& stack) {
  if (decomposes(op)) {
    op.callBoxedForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd, stack);
    return true;
  }
  const auto rule = rules().find(op.operator_name().name);
  if (rule == rules().end()) return false;
  const Lowering lowering(model, op, stack);
  const auto can_multiply = [&](const c10::IValue& value) {
    return !value.isTensor() || model.can_multiply(value.toTensor());
  };
  if (std::ranges::none_of(stack, [&](const c10::IValue& value) { return model.varies(value); })) {
    stack = lowering.unprotected("the same for every image, so it is computed once");
  } else if (!can_multiply(stack.front()) || op.operator_name().overload_name.ends_with("out")) {
    stack = lowering.unprotected("only floating-point products that return their result are opened");
  } else {
    stack = (lowering.*rule->second)();
  }
  return true;
}

}  // namespace abft
