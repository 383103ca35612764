#include <regex>

#include "engine/common/workers.h"
#include "engine/model/architectures/scope.h"
#include "engine/model/torch_scope.h"

namespace abft {
namespace {

constexpr std::size_t kLongestName = 200;

// Older checkpoints hold masks and angles, and heads from pretraining, all of which transformers passes over.
bool is_left_over(const std::string& name) {
  static const std::regex kLeftOver(
      R"(\.attn\.(masked_)?bias$|\.inv_freq$|\.(position|token_type)_ids$|^roberta\.pooler\.|^cls\.)");
  return std::regex_search(name.substr(0, kLongestName), kLeftOver);
}

std::string name_today(std::string name, const Card& card) {
  if (name.ends_with("LayerNorm.gamma")) name.replace(name.rfind('.'), name.size(), ".weight");
  if (name.ends_with("LayerNorm.beta")) name.replace(name.rfind('.'), name.size(), ".bias");
  // GPT-2 itself was saved without its head, and so without this prefix.
  const bool lacks_prefix = card.architecture == "transformers_gpt2" && !name.starts_with("transformer.") &&
                            !name.starts_with("lm_head.");
  return lacks_prefix ? "transformer." + name : name;
}

// GPT-2 stores its linear layers as inputs × outputs. Each is replaced, so that memory holds only one form.
void transpose_linear_layers(NamedTensors& weights) {
  std::vector<at::Tensor*> matrices;
  for (auto& [name, weight] : weights) {
    if (name.starts_with("transformer.h.") && weight.dim() == 2) matrices.push_back(&weight);
  }
  parallel_for(std::ssize(matrices), available_threads(), [&](std::int64_t index) {
    const TorchScope scope;
    at::Tensor& matrix = *matrices[index];
    matrix = large_tensor({matrix.size(1), matrix.size(0)}, matrix.options()).copy_(matrix.t());
  });
}

// A head that is tied to the embedding may be saved under either name, or under both.
void tie_head(NamedTensors& weights, const std::string& embedding) {
  const auto head = weights.find("lm_head.weight");
  if (head == weights.end()) return;
  if (weights.try_emplace(embedding, head->second).first->second.equal(head->second)) weights.erase(head);
}

}  // namespace

NamedTensors as_text_weights(NamedTensors saved, const Card& card) {
  NamedTensors weights;
  for (auto& [name, tensor] : saved) {
    if (!is_left_over(name)) weights[name_today(name, card)] = std::move(tensor);
  }
  const bool is_gpt2 = card.architecture == "transformers_gpt2";
  if (is_gpt2) transpose_linear_layers(weights);
  if (card.arguments.value("tied", false))
    tie_head(weights, is_gpt2 ? "transformer.wte.weight" : "model.embed_tokens.weight");
  return weights;
}

}  // namespace abft
