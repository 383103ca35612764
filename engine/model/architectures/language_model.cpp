// GPT-2 and the Llama family, under transformers' names.
#include <numbers>

#include "engine/model/architectures/arguments.h"
#include "engine/model/architectures/text_parts.h"
#include "engine/model/graph/tracer.h"

namespace abft {
namespace {

using Tensor = const at::Tensor&;

// The later tokens, and with a window those that lie too far back.
at::Tensor causal_mask(std::int64_t tokens, std::int64_t window, at::Device device) {
  const at::Tensor all = at::ones({tokens, tokens}, at::device(device).dtype(at::kBool));
  return window > 0 ? all.triu(1).logical_or(all.tril(-window)) : all.triu(1);
}

class Decoder {
 public:
  explicit Decoder(const Card& card)
      : arguments_(card.arguments),
        vocabulary_(card.text.value_or(TextInput()).vocabulary),
        width_(arguments_.at("width")),
        heads_(arguments_.at("heads")),
        hidden_(arguments_.at("hidden")),
        epsilon_(arguments_.at("norm_eps")),
        activation_(Arguments(card).activation("")) {}

  at::Tensor gpt2(const Scope& model, Tensor tokens) const {
    const Scope body = model / "transformer";
    const std::int64_t length = tokens.size(1);
    at::Tensor x =
        embedded(body / "wte", tokens, vocabulary_, width_) +
        embedded(body / "wpe", at::arange(length, tokens.options()), arguments_.at("positions"), width_);
    const at::Tensor mask = causal_mask(length, 0, tokens.device());
    const double scale =
        is_on("scales_scores") ? std::sqrt(static_cast<double>(heads_) / static_cast<double>(width_)) : 1;
    for (int number = 0; number < arguments_.at("depth"); ++number) {
      const Scope block = body / "h" / number;
      const std::vector<at::Tensor> parts =
          (block / "attn.c_attn").linear((block / "ln_1").layer_norm(x, epsilon_), 3 * width_).chunk(3, -1);
      const at::Tensor mixed =
          attended(by_heads(parts[0], heads_), by_heads(parts[1], heads_), by_heads(parts[2], heads_),
                   is_on("scales_by_depth") ? scale / (number + 1) : scale, mask);
      x = x + (block / "attn.c_proj").linear(mixed, width_);
      const at::Tensor inner = (block / "mlp.c_fc").linear((block / "ln_2").layer_norm(x, epsilon_), hidden_);
      x = x + (block / "mlp.c_proj").linear(activation_(inner), width_);
    }
    return head(model, body / "wte", (body / "ln_f").layer_norm(x, epsilon_));
  }

  at::Tensor llama(const Scope& model, Tensor tokens) const {
    const Scope body = model / "model";
    at::Tensor x = embedded(body / "embed_tokens", tokens, vocabulary_, width_);
    const Rotation rotation = rotation_for(tokens.size(1), tokens.device());
    std::map<int, at::Tensor> masks;
    for (int number = 0; const int window : arguments_.at("windows")) {
      const Scope block = body / "layers" / number++;
      if (!masks.contains(window)) masks[window] = causal_mask(tokens.size(1), window, tokens.device());
      x = x + grouped_attention(block / "self_attn", rms_norm(block / "input_layernorm", x), rotation,
                                masks[window]);
      const at::Tensor normed = rms_norm(block / "post_attention_layernorm", x);
      const at::Tensor gate =
          activation_((block / "mlp.gate_proj").linear(normed, hidden_, bias("mlp_bias")));
      const at::Tensor gated = gate.mul_((block / "mlp.up_proj").linear(normed, hidden_, bias("mlp_bias")));
      x = x + (block / "mlp.down_proj").linear(gated, width_, bias("mlp_bias"));
    }
    return head(model, body / "embed_tokens", rms_norm(body / "norm", x));
  }

 private:
  // Channel i of a head turns together with channel i + width / 2.
  struct Rotation {
    at::Tensor cosines;
    at::Tensor signed_sines;

    at::Tensor operator()(Tensor x) const {
      return (x * cosines).addcmul_(x.roll(x.size(-1) / 2, -1), signed_sines);
    }
  };

  bool is_on(const char* key) const { return arguments_.at(key); }
  Bias bias(const char* key) const { return is_on(key) ? Bias::required : Bias::none; }

  at::Tensor rms_norm(const Scope& norm, Tensor x) const {
    return at::rms_norm(x, {width_}, norm.get("weight", {width_}, Start::ones), epsilon_);
  }

  // In fp32, as transformers computes the angles.
  Rotation rotation_for(std::int64_t tokens, at::Device device) const {
    const Json& rotary = arguments_.at("rotary");
    const std::int64_t width = arguments_.at("head_width");
    const at::Tensor own =
        at::pow(rotary.at("theta").get<double>(), at::arange(0, width, 2, at::kFloat) / width).reciprocal();
    at::Tensor frequencies = own / rotary.at("factor").get<double>();
    if (rotary.contains("trained_length")) {
      // Llama 3 slows down only the waves that made few turns within the length of its training.
      const at::Tensor turns = own * (rotary.at("trained_length").get<double>() / (2 * std::numbers::pi));
      const double low = rotary.at("low");
      frequencies =
          at::lerp(frequencies, own, ((turns - low) / (rotary.at("high").get<double>() - low)).clamp(0, 1));
    }
    const at::Tensor angles = (at::arange(tokens, at::kFloat).unsqueeze(1) * frequencies).to(device);
    return {angles.cos().repeat({1, 2}), at::cat({-angles.sin(), angles.sin()}, 1)};
  }

  at::Tensor grouped_attention(const Scope& attention, Tensor x, const Rotation& rotation,
                               Tensor mask) const {
    const std::int64_t width = arguments_.at("head_width");
    const std::int64_t key_heads = arguments_.at("key_heads");
    const auto projected = [&](const char* name, std::int64_t heads) {
      return by_heads((attention / name).linear(x, heads * width, bias("qkv_bias")), heads);
    };
    const auto for_each_head = [&](Tensor shared) {
      return key_heads == heads_ ? shared : shared.repeat_interleave(heads_ / key_heads, 1);
    };
    const at::Tensor query = rotation(projected("q_proj", heads_));
    const at::Tensor key = for_each_head(rotation(projected("k_proj", key_heads)));
    const at::Tensor value = for_each_head(projected("v_proj", key_heads));
    return (attention / "o_proj")
        .linear(attended(query, key, value, 1 / std::sqrt(width), mask), width_, bias("output_bias"));
  }

  at::Tensor head(const Scope& model, const Scope& embedding, Tensor x) const {
    describe_next_gemm({"lm_head"});
    return (is_on("tied") && !model.has("lm_head.weight") ? embedding : model / "lm_head")
        .linear(x, vocabulary_, Bias::none);
  }

  Json arguments_;
  std::int64_t vocabulary_;
  std::int64_t width_;
  std::int64_t heads_;
  std::int64_t hidden_;
  double epsilon_;
  Step activation_;
};

}  // namespace

Architecture language_model(const Card& card) {
  if (!card.text || !card.text->predicts_tokens()) return {};
  const auto family = card.arguments.contains("rotary") ? &Decoder::llama : &Decoder::gpt2;
  return [decoder = Decoder(card), family](const Scope& model, Tensor tokens) {
    return (decoder.*family)(model, tokens.to(at::kLong));
  };
}

}  // namespace abft
