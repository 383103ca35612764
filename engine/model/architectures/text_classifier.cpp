// BERT, DistilBERT and RoBERTa with a head that classifies a text. They differ mostly in their modules'
// names.
#include "engine/model/architectures/arguments.h"
#include "engine/model/architectures/text_parts.h"

namespace abft {
namespace {

using Tensor = const at::Tensor&;

struct BlockNames {
  const char* blocks;
  std::array<const char*, 3> projections;
  const char* attention_output;
  const char* attention_norm;
  const char* inner;
  const char* outer;
  const char* outer_norm;
};

constexpr BlockNames kBertBlock{
    "encoder.layer",          {"attention.self.query", "attention.self.key", "attention.self.value"},
    "attention.output.dense", "attention.output.LayerNorm",
    "intermediate.dense",     "output.dense",
    "output.LayerNorm"};
constexpr BlockNames kDistilledBlock{
    "transformer.layer", {"attention.q_lin", "attention.k_lin", "attention.v_lin"},
    "attention.out_lin", "sa_layer_norm",
    "ffn.lin1",          "ffn.lin2",
    "output_layer_norm"};

struct Family {
  std::string_view name;
  const BlockNames* block;
  bool has_token_types;
  const char* pooler;
  at::Tensor (*squash)(Tensor);
  const char* classifier;
};

constexpr auto kFamilies = std::to_array<Family>({
    {"bert", &kBertBlock, true, "bert.pooler.dense", at::tanh, "classifier"},
    {"roberta", &kBertBlock, true, "classifier.dense", at::tanh, "classifier.out_proj"},
    {"distilbert", &kDistilledBlock, false, "pre_classifier", at::relu, "classifier"},
});

class Encoder {
 public:
  Encoder(const Card& card, const Family& family)
      : card_(card),
        family_(family),
        width_(card.arguments.at("width")),
        epsilon_(card.arguments.at("norm_eps")),
        activation_(Arguments(card).activation("")) {}

  at::Tensor operator()(const Scope& model, Tensor tokens) const {
    const Scope body = model / std::string(family_.name);
    at::Tensor x = embeddings(body / "embeddings", tokens.to(at::kLong));
    for (int number = 0; number < whole("depth"); ++number)
      x = block(body / family_.block->blocks / number, x);
    return (model / family_.classifier)
        .linear(family_.squash((model / family_.pooler).linear(x.select(1, 0), width_)), card_.classes.count);
  }

 private:
  std::int64_t whole(const char* key) const { return card_.arguments.at(key); }

  at::Tensor embeddings(const Scope& tables, Tensor tokens) const {
    // RoBERTa's rule. With a padding token of −1 it counts from 0, as the others do.
    const at::Tensor is_counted = tokens.ne(whole("padding_token"));
    const at::Tensor places = is_counted.cumsum(1) * is_counted + whole("padding_token");
    at::Tensor x =
        embedded(tables / "word_embeddings", tokens, card_.text.value_or(TextInput()).vocabulary, width_);
    if (family_.has_token_types)
      x = x +
          (tables / "token_type_embeddings").get("weight", {whole("token_types"), width_}, Start::small)[0];
    x = x + embedded(tables / "position_embeddings", places, whole("positions"), width_);
    return (tables / "LayerNorm").layer_norm(x, epsilon_);
  }

  at::Tensor block(const Scope& scope, Tensor input) const {
    const BlockNames& names = *family_.block;
    std::vector<at::Tensor> parts;
    parts.reserve(names.projections.size());
    for (const char* name : names.projections)
      parts.push_back(by_heads((scope / name).linear(input, width_), whole("heads")));
    const at::Tensor mixed = attended(parts[0], parts[1], parts[2], 1 / std::sqrt(parts[0].size(-1)));
    const at::Tensor x =
        (scope / names.attention_norm)
            .layer_norm((scope / names.attention_output).linear(mixed, width_) + input, epsilon_);
    const at::Tensor inner = activation_((scope / names.inner).linear(x, whole("hidden")));
    return (scope / names.outer_norm).layer_norm((scope / names.outer).linear(inner, width_) + x, epsilon_);
  }

  Card card_;
  Family family_;
  std::int64_t width_;
  double epsilon_;
  Step activation_;
};

}  // namespace

Architecture text_classifier(const Card& card) {
  for (const Family& family : kFamilies) {
    if (card.text && card.architecture == "transformers_" + std::string(family.name))
      return Encoder(card, family);
  }
  return {};
}

}  // namespace abft
