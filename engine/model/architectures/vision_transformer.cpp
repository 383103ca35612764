#include <regex>

#include "engine/model/architectures/arguments.h"
#include "engine/model/architectures/scope.h"

namespace abft {
namespace {

struct Form {
  std::int64_t width = 0;
  int depth = 0;
  std::int64_t heads = 0;
  std::int64_t patch = 16;
  double mlp_ratio = 4;
  double epsilon = 1e-6;
  int classes = 0;
  Step activate;
  std::string pool = "token";
  bool norm_after_pool = false;

  // Rounded down, as in timm, but a ratio worked out from two widths must give the width back.
  std::int64_t hidden() const {
    return static_cast<std::int64_t>(static_cast<double>(width) * mlp_ratio + 1e-6);
  }
  double scale() const { return 1 / std::sqrt(width / heads); }
};

using Weighting = std::function<at::Tensor(const at::Tensor& scores)>;

at::Tensor softmax(const at::Tensor& scores) { return scores.softmax(-1); }

at::Tensor attend(const std::vector<at::Tensor>& query_key_value, const Form& form,
                  const Weighting& weigh = softmax) {
  const auto by_head = [&](int part) {
    return query_key_value[part].unflatten(-1, {form.heads, -1}).transpose(1, 2);
  };
  const at::Tensor scores = at::matmul(by_head(0), by_head(1).mT()).mul_(form.scale());
  return at::matmul(weigh(scores), by_head(2)).transpose(1, 2).flatten(2);
}

at::Tensor self_attention(const Scope& attention, const at::Tensor& x, const Form& form,
                          const Weighting& weigh = softmax) {
  const at::Tensor packed = (attention / "qkv").linear(x, 3 * form.width, Bias::if_saved);
  return (attention / "proj").linear(attend(packed.chunk(3, -1), form, weigh), form.width);
}

at::Tensor mlp(const Scope& block, const at::Tensor& x, const Form& form) {
  const at::Tensor hidden = (block / "mlp.fc1").linear((block / "norm2").layer_norm(x), form.hidden());
  return (block / "mlp.fc2").linear(form.activate(hidden), form.width);
}

at::Tensor patches(const Scope& projection, const at::Tensor& x, const Form& form) {
  return projection.convolution(x, form.width, {form.patch, form.patch, 0, Bias::required})
      .flatten(2)
      .transpose(1, 2);
}

at::Tensor token(const Scope& model, const std::string& name, const at::Tensor& x) {
  return model.get(name, {1, 1, x.size(2)}, Start::small).expand({x.size(0), -1, -1});
}

at::Tensor positioned(const Scope& model, const std::string& name, const at::Tensor& x) {
  return x + model.get(name, {1, x.size(1), x.size(2)}, Start::small);
}

at::Tensor pooled(const at::Tensor& tokens, const std::string& pool) {
  if (pool == "token") return tokens.select(1, 0);
  const at::Tensor others = tokens.slice(1, 1);
  return pool == "avg"   ? others.mean(1)
         : pool == "max" ? others.amax(1)
                         : (others.mean(1) + others.amax(1)) / 2;
}

at::Tensor vit(const Scope& model, const at::Tensor& images, const Form& form) {
  at::Tensor x = patches(model / "patch_embed.proj", images, form);
  const bool distilled = model.has("dist_token");
  if (distilled) x = at::cat({token(model, "dist_token", x), x}, 1);
  x = positioned(model, "pos_embed", at::cat({token(model, "cls_token", x), x}, 1));
  for (int number = 0; number < form.depth; ++number) {
    const Scope block = model / "blocks" / number;
    x = x + self_attention(block / "attn", (block / "norm1").layer_norm(x), form);
    x = x + mlp(block, x, form);
  }
  if (form.norm_after_pool)
    return (model / "head").linear((model / "fc_norm").layer_norm(pooled(x, form.pool)), form.classes);
  if (form.pool != "token")
    return (model / "head").linear(pooled((model / "norm").layer_norm(x), form.pool), form.classes);
  const auto head = [&](const char* name, int place) {
    return (model / name).linear((model / "norm").layer_norm(x.select(1, place)), form.classes);
  };
  const at::Tensor logits = head("head", 0);
  return distilled ? (logits + head("head_dist", 1)) / 2 : logits;
}

at::Tensor transformers_vit(const Scope& model, const at::Tensor& images, const Form& form) {
  const Scope embeddings = model / "vit.embeddings";
  at::Tensor x = patches(embeddings / "patch_embeddings.projection", images, form);
  x = positioned(embeddings, "position_embeddings", at::cat({token(embeddings, "cls_token", x), x}, 1));
  for (int number = 0; number < form.depth; ++number) {
    const Scope block = model / "vit.encoder.layer" / number;
    const at::Tensor normed = (block / "layernorm_before").layer_norm(x, form.epsilon);
    const auto part = [&](const char* name) {
      return (block / "attention.attention" / name).linear(normed, form.width, Bias::if_saved);
    };
    x = x + (block / "attention.output.dense")
                .linear(attend({part("query"), part("key"), part("value")}, form), form.width);
    const at::Tensor hidden =
        (block / "intermediate.dense")
            .linear((block / "layernorm_after").layer_norm(x, form.epsilon), form.hidden());
    x = x + (block / "output.dense").linear(form.activate(hidden), form.width);
  }
  return (model / "classifier")
      .linear((model / "vit.layernorm").layer_norm(x.select(1, 0), form.epsilon), form.classes);
}

at::Tensor deepvit(const Scope& model, const at::Tensor& images, const Form& form) {
  constexpr int kFirstReattention = 11;
  const Scope stem = model / "patch_embed";
  at::Tensor x = (stem / "bn1").batch_norm((stem / "conv1").convolution(images, 64, {7, 2, 3})).relu();
  x = (stem / "bn2").batch_norm((stem / "conv2").convolution(x, 64, {3, 1, 1})).relu();
  x = patches(stem / "proj", x, form);
  x = positioned(model, "pos_embed", at::cat({token(model, "cls_token", x), x}, 1));
  for (int number = 0; number < form.depth; ++number) {
    const Scope block = model / "blocks" / number;
    const Weighting reattend = [&](const at::Tensor& scores) {
      const at::Tensor mixed =
          (block / "attn.reatten_matrix").convolution(softmax(scores), form.heads, {1, 1, 0, Bias::if_saved});
      return (block / "attn.var_norm").batch_norm(mixed) * form.scale();
    };
    x = x + 2 * self_attention(block / "attn", (block / "norm1").layer_norm(x / 2), form,
                               number < kFirstReattention ? softmax : reattend);
    x = x + 2 * mlp(block, x / 2, form);
  }
  return (model / "head").linear((model / "norm").layer_norm(x.select(1, 0)), form.classes);
}

at::Tensor cait(const Scope& model, const at::Tensor& images, const Form& form) {
  const auto update = [&](const Scope& block, const at::Tensor& x, const at::Tensor& attended,
                          const Form& sizes) {
    const at::Tensor y = x + block.get("gamma_1", {form.width}, Start::small) * attended;
    return y + block.get("gamma_2", {form.width}, Start::small) * mlp(block, y, sizes);
  };
  at::Tensor x = positioned(model, "pos_embed", patches(model / "patch_embed.proj", images, form));
  for (int number = 0; number < form.depth; ++number) {
    const Scope block = model / "blocks" / number;
    const auto across_heads = [&](const char* name, const at::Tensor& map) {
      return (block / "attn" / name).linear(map.permute({0, 2, 3, 1}), form.heads).permute({0, 3, 1, 2});
    };
    const Weighting talking_heads = [&](const at::Tensor& scores) {
      return across_heads("proj_w", softmax(across_heads("proj_l", scores)));
    };
    x = update(block, x, self_attention(block / "attn", (block / "norm1").layer_norm(x), form, talking_heads),
               form);
  }
  Form summary_form = form;
  summary_form.mlp_ratio = Form().mlp_ratio;
  at::Tensor summary = token(model, "cls_token", x);
  for (int number = 0; number < 2; ++number) {
    const Scope block = model / "blocks_token_only" / number;
    const at::Tensor all = (block / "norm1").layer_norm(at::cat({summary, x}, 1));
    const auto part = [&](const char* name, const at::Tensor& from) {
      return (block / "attn" / name).linear(from, form.width);
    };
    summary =
        update(block, summary,
               part("proj", attend({part("q", all.slice(1, 0, 1)), part("k", all), part("v", all)}, form)),
               summary_form);
  }
  return (model / "head").linear((model / "norm").layer_norm(summary.select(1, 0)), form.classes);
}

using Forward = at::Tensor (*)(const Scope& model, const at::Tensor& images, const Form& form);

Form with_arguments(Form form, const Card& card, Forward forward, const Scope& model) {
  Arguments arguments(card);
  form.classes = card.classes.count;
  form.width = arguments.whole("embed_dim", form.width);
  form.depth = static_cast<int>(arguments.whole("depth", form.depth));
  form.heads = arguments.whole("num_heads", form.heads);
  form.patch = arguments.whole("patch_size", form.patch);
  form.mlp_ratio = arguments.positive("mlp_ratio", form.mlp_ratio);
  form.activate = arguments.activation("gelu");
  if (forward == transformers_vit) form.epsilon = arguments.positive("norm_eps", form.epsilon);
  const bool may_pool = forward == vit && !model.has("dist_token");
  // In timm, pooling moves the last norm behind the pool, unless `fc_norm` says otherwise.
  form.norm_after_pool = may_pool && model.has("fc_norm.weight");
  const bool shows_pooling = !arguments.take("fc_norm") && form.norm_after_pool;
  form.pool = may_pool ? arguments.pool(shows_pooling ? "avg" : "token", {"token", "avg", "max", "avgmax"})
                       : arguments.pool("token", {"token"});
  // The tensors show all that these do, and one that is missing or of another shape is refused.
  for (const char* name : {"qkv_bias", "dynamic_img_size", "strict_img_size"}) arguments.take(name);
  if (forward == cait) arguments.take("init_values");
  arguments.refuse_others({{"class_token", true},
                           {"pos_embed", "learn"},
                           {"no_embed_class", false},
                           {"reg_tokens", 0},
                           {"pre_norm", false},
                           {"final_norm", true},
                           {"qk_norm", false},
                           {"scale_attn_norm", false},
                           {"scale_mlp_norm", false},
                           {"proj_bias", true},
                           {"pool_include_prefix", false},
                           {"dynamic_img_pad", false},
                           {"depth_token_only", 2},
                           {"mlp_ratio_token_only", 4},
                           {"norm_eps", form.epsilon}});
  return form;
}

}  // namespace

Architecture vision_transformer(const Card& card) {
  static const std::map<std::string, Form> kSizes{
      {"tiny", {192, 12, 3}},    {"small", {384, 12, 6}},  {"base", {768, 12, 12}},
      {"large", {1024, 24, 16}}, {"huge", {1280, 32, 16}}, {"xxs", {192, 0, 4}},
      {"xs", {288, 0, 6}},       {"s", {384, 0, 8}},       {"m", {768, 0, 16}}};
  const auto bound = [&](Forward forward, const Form& form) -> Architecture {
    return [forward, form, card](const Scope& model, const at::Tensor& images) {
      return forward(model, images, with_arguments(form, card, forward, model));
    };
  };
  const std::string& name = card.architecture;
  if (name == "transformers_vit") return bound(transformers_vit, kSizes.at("base"));
  if (name == "deepvit_s") return bound(deepvit, {396, 16, 12, 8, 3});
  std::smatch match;
  if (std::regex_match(
          name, match,
          std::regex(R"((?:vit|deit)_(tiny|small|base|large|huge)(?:_distilled)?_patch([1-9]\d?)_\d+)"))) {
    Form form = kSizes.at(match[1]);
    form.patch = std::stoi(match[2]);
    return bound(vit, form);
  }
  if (!std::regex_match(name, match, std::regex(R"(cait_(xxs|xs|s|m)(\d\d)(?:_\d+)?)"))) return {};
  Form form = kSizes.at(match[1]);
  form.depth = std::stoi(match[2]);
  return bound(cait, form);
}

}  // namespace abft
