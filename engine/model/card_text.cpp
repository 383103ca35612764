// Reads the configs of transformers' models of text. A key that a config leaves out has transformers'
// default.
#include <fmt/format.h>

#include <algorithm>

#include "engine/common/text.h"
#include "engine/model/card_readers.h"

namespace abft {
namespace {

class TextConfig {
 public:
  explicit TextConfig(const Json& config) : json(config) {}

  // transformers lets some keys go by two names, of which the first counts.
  int size(std::initializer_list<const char*> keys, int otherwise, int most = 1 << 20) const {
    const auto* key = std::ranges::find_if(keys, [&](const char* one) { return states(json, one); });
    if (key == keys.end()) return otherwise;
    const double value = value_of(json, *key, 0.0);
    if (value < 1 || value > most || value != std::floor(value)) refuse_key(json, *key);
    return static_cast<int>(value);
  }

  double positive(const char* key, double otherwise) const {
    const double value = value_of(json, key, otherwise);
    if (value <= 0) refuse_key(json, key);
    return value;
  }

  template <class T>
  void require(const char* key, const T& value) const {
    if (value_of(json, key, value) != value) refuse_key(json, key);
  }

  // What all families have. An older name for a key comes second.
  Json sizes(int width, int depth, int heads) const {
    constexpr int kDeepest = 1000;
    return {{"width", size({"hidden_size", "n_embd", "dim"}, width)},
            {"depth", size({"num_hidden_layers", "n_layer", "n_layers"}, depth, kDeepest)},
            {"heads", size({"num_attention_heads", "n_head", "n_heads"}, heads)}};
  }

  TextInput input(TextInput::Form form, int positions, int vocabulary) const {
    return {form, size({"max_position_embeddings", "n_positions"}, positions, 1 << 30),
            size({"vocab_size"}, vocabulary, 1 << 24)};
  }

  const Json& json;
};

void read_gpt2(const TextConfig& config, Card& card) {
  card.text = config.input(TextInput::Form::windows, 1024, 50257);
  Json& arguments = card.arguments = config.sizes(768, 12, 12);
  arguments.update({{"positions", card.text->context},
                    {"hidden", config.size({"n_inner"}, 4 * arguments["width"].get<int>())},
                    {"norm_eps", config.positive("layer_norm_epsilon", 1e-5)},
                    {"act_layer", activation_in(config.json, "activation_function", "gelu_new")},
                    {"scales_scores", value_of(config.json, "scale_attn_weights", true)},
                    {"scales_by_depth", value_of(config.json, "scale_attn_by_inverse_layer_idx", false)},
                    {"tied", value_of(config.json, "tie_word_embeddings", true)}});
}

// Dynamic scaling starts only past the model's own positions, which no window here exceeds.
Json rotary_in(const Json& config, int positions) {
  const char* key =
      states(config, "rope_scaling") && !config["rope_scaling"].empty() ? "rope_scaling" : "rope_parameters";
  const Json stated = value_of(config, key, Json::object());
  const auto nests = [](const Json& value) { return value.is_structured(); };
  if (!stated.is_object() || std::ranges::any_of(stated, nests)) refuse_key(config, key);
  const TextConfig rope(stated);
  const auto type = value_of(stated, "rope_type", value_of<std::string>(stated, "type", "default"));
  if (type != "default" && type != "dynamic" && type != "linear" && type != "llama3") refuse_key(config, key);
  TextConfig(config).require("partial_rotary_factor", 1.0);
  return within(key, [&] {
    rope.require("partial_rotary_factor", 1.0);
    Json found{{"theta", rope.positive("rope_theta", TextConfig(config).positive("rope_theta", 10000))},
               {"factor", type == "linear" || type == "llama3" ? rope.positive("factor", 0) : 1}};
    if (type != "llama3") return found;
    const char* first_length = "original_max_position_embeddings";
    found.update(
        {{"low", rope.positive("low_freq_factor", 0)},
         {"high", rope.positive("high_freq_factor", 0)},
         {"trained_length", TextConfig(config).size({first_length}, rope.size({first_length}, positions))}});
    return found;
  });
}

// How far back each block attends. 0 is all the way.
std::vector<int> sliding_windows_in(const TextConfig& config, const std::string& type, int depth) {
  const Json& json = config.json;
  const bool slides = type == "mistral" || (type == "qwen2" && value_of(json, "use_sliding_window", false));
  const bool is_unset = json.contains("sliding_window") && json["sliding_window"].is_null();
  std::vector<int> windows(depth, slides && !is_unset ? config.size({"sliding_window"}, 4096, 1 << 30) : 0);
  if (type == "mistral" && states(json, "layer_types")) refuse_key(json, "layer_types");
  if (type != "qwen2") return windows;
  const auto kinds = value_of<std::vector<std::string>>(json, "layer_types", {});
  if (!kinds.empty() && std::ssize(kinds) != depth) refuse_key(json, "layer_types");
  for (int block = 0; block < depth; ++block) {
    if (kinds.empty() ? block < value_of(json, "max_window_layers", 28) : kinds[block] == "full_attention")
      windows[block] = 0;
    else if (!kinds.empty() && (kinds[block] != "sliding_attention" || windows[block] == 0))
      refuse_key(json, "layer_types");
  }
  return windows;
}

void read_llama(const TextConfig& config, Card& card) {
  const std::string type = config.json["model_type"];
  const bool is_llama = type == "llama";
  const bool is_qwen = type == "qwen2";
  card.text = config.input(TextInput::Form::windows, is_llama ? 2048 : 32768, is_qwen ? 151936 : 32000);
  Json& arguments = card.arguments = config.sizes(4096, 32, 32);
  const int heads = arguments["heads"];
  const bool attention_bias = is_llama && value_of(config.json, "attention_bias", false);
  arguments.update({{"hidden", config.size({"intermediate_size"}, is_llama  ? 11008
                                                                  : is_qwen ? 22016
                                                                            : 14336)},
                    {"key_heads", config.size({"num_key_value_heads"}, type == "mistral" ? 8 : heads)},
                    {"head_width", config.size({"head_dim"}, arguments["width"].get<int>() / heads)},
                    {"norm_eps", config.positive("rms_norm_eps", 1e-6)},
                    {"act_layer", activation_in(config.json, "hidden_act", "silu")},
                    {"qkv_bias", is_qwen || attention_bias},
                    {"output_bias", attention_bias},
                    {"mlp_bias", is_llama && value_of(config.json, "mlp_bias", false)},
                    {"rotary", rotary_in(config.json, card.text->context)},
                    {"windows", sliding_windows_in(config, type, arguments["depth"])},
                    {"tied", value_of(config.json, "tie_word_embeddings", false)}});
  if (heads % arguments["key_heads"].get<int>() != 0) refuse_key(config.json, "num_key_value_heads");
}

void read_encoder(const TextConfig& config, Card& card) {
  const Json& json = config.json;
  const bool is_distilled = json["model_type"] == "distilbert";
  const bool is_roberta = json["model_type"] == "roberta";
  config.require("is_decoder", false);
  config.require<std::string>("position_embedding_type", "absolute");
  if (value_of<std::string>(json, "problem_type", "") == "multi_label_classification")
    card.compares_outputs = true;
  card.text = config.input(TextInput::Form::own_lengths, 512, is_roberta ? 50265 : 30522);
  card.arguments = config.sizes(768, is_distilled ? 6 : 12, 12);
  card.arguments.update(
      {{"positions", card.text->context},
       {"hidden", config.size({is_distilled ? "hidden_dim" : "intermediate_size"}, 3072)},
       {"norm_eps", is_distilled ? 1e-12 : config.positive("layer_norm_eps", 1e-12)},
       {"act_layer", activation_in(json, is_distilled ? "activation" : "hidden_act", "gelu")},
       {"token_types", config.size({"type_vocab_size"}, 2)},
       {"padding_token", is_roberta ? std::clamp(value_of(json, "pad_token_id", 1), 0, 1 << 24) : -1}});
  // RoBERTa counts positions from after its padding token.
  card.text->context -= card.arguments["padding_token"].get<int>() + 1;
  card.classes.names = class_names_in(json, "id2label");
  card.classes.count = static_cast<int>(card.classes.names.size());
  // transformers writes these where nobody has named the classes.
  if (!card.classes.names.empty() && card.classes.names.front() == "LABEL_0") card.classes.names.clear();
}

struct Family {
  const char* type;
  const char* model_class;
  void (*read)(const TextConfig&, Card&);
};

constexpr auto kFamilies = std::to_array<Family>({
    {"gpt2", "GPT2LMHeadModel", read_gpt2},
    {"llama", "LlamaForCausalLM", read_llama},
    {"mistral", "MistralForCausalLM", read_llama},
    {"qwen2", "Qwen2ForCausalLM", read_llama},
    {"bert", "BertForSequenceClassification", read_encoder},
    {"distilbert", "DistilBertForSequenceClassification", read_encoder},
    {"roberta", "RobertaForSequenceClassification", read_encoder},
});

}  // namespace

std::optional<Card> read_text_model(const Json& config) {
  const auto type = value_of<std::string>(config, "model_type", "");
  const auto* family = std::ranges::find(kFamilies, type, &Family::type);
  if (family == kFamilies.end()) return std::nullopt;
  const auto classes = value_of<std::vector<std::string>>(config, "architectures", {});
  if (!classes.empty() && std::ranges::count(classes, family->model_class) == 0) {
    throw InputError(fmt::format("architectures: is {}, and only {} is built in. Give such a model.",
                                 in_quotes(classes.front()), family->model_class));
  }
  refuse_any_of(config, {"auto_map", "pruned_heads", "quantization_config", "per_layer_config"});
  const TextConfig text(config);
  text.require("add_cross_attention", false);
  Card card{.architecture = "transformers_" + type};
  family->read(text, card);
  text.require("is_causal", card.text && card.text->predicts_tokens());
  return card;
}

}  // namespace abft
