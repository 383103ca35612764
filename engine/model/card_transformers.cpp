#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "engine/common/text.h"
#include "engine/model/card_readers.h"

namespace abft {
namespace {

constexpr int kPillowBilinear = 2;
constexpr int kPillowBicubic = 3;
constexpr int kLongestResizedSide = 16384;

[[noreturn]] void refuse(const Json& json, const std::string& key) {
  throw InputError(fmt::format(
      "{}: {} is not supported. Save the model with torch.export, and state its preprocessing there.", key,
      printable(json_line(json.value(key, Json())).substr(0, 200))));
}

void refuse_any_of(const Json& json, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (states(json, key) && !json[key].empty()) refuse(json, key);
  }
}

// The image processors that only resize, crop and normalise, each with what it does when told nothing.
Json with_defaults(const Json& stated) {
  static const Json kClip =
      parse_json(R"({"resample": 3, "size": 224, "default_to_square": false, "do_center_crop": true,
      "crop_size": 224, "image_mean": [0.48145466, 0.4578275, 0.40821073], "image_std": [0.26862954, 0.26130258, 0.27577711]})");
  static const std::map<std::string, Json> kDefaults{
      {"ViT", Json::object()},
      {"Beit", {{"resample", 3}, {"crop_size", 224}}},
      {"DeiT", {{"resample", 3}, {"size", 256}, {"do_center_crop", true}, {"crop_size", 224}}},
      {"Bit", kClip},
      {"CLIP", kClip}};
  const std::string key =
      states(stated, "image_processor_type") ? "image_processor_type" : "feature_extractor_type";
  const std::string type = value_of<std::string>(stated, key, "ViTImageProcessor").substr(0, 100);
  const auto found = kDefaults.find(
      std::regex_replace(type, std::regex("(ImageProcessor(Fast|Pil)?|FeatureExtractor)$"), ""));
  if (found == kDefaults.end()) refuse(stated, key);
  Json settings = found->second;
  for (const auto& [name, value] : stated.items()) {
    if (!value.is_null()) settings[name] = value;
  }
  return settings;
}

struct SumPair {
  std::array<int, 2> lengths;
  bool shortest_edge = false;
};

SumPair sides_in(const Json& settings, const std::string& key, bool number_is_square) {
  if (!states(settings, key)) refuse(settings, key);
  Json size = settings[key];
  if (size.is_number()) size = number_is_square ? Json::array({size, size}) : Json{{"shortest_edge", size}};
  if (size.is_array() && size.size() == 2) size = {{"height", size[0]}, {"width", size[1]}};
  const auto length = [&](const char* name) { return within(key, [&] { return value_of(size, name, 0); }); };
  const int edge = length("shortest_edge");
  const SumPair sides = edge > 0 ? SumPair{{edge, edge}, true} : SumPair{{length("height"), length("width")}};
  const auto [shorter, longer] = std::ranges::minmax(sides.lengths);
  if (shorter < 1 || longer > kLongestResizedSide || length("longest_edge") + length("max_height") != 0)
    refuse(settings, key);
  return sides;
}

void read_geometry(const Json& settings, Preprocessing& steps) {
  const std::array input{steps.size.height, steps.size.width};
  const bool resizes = value_of(settings, "do_resize", true) && states(settings, "size");
  const bool crops = value_of(settings, "do_center_crop", false);
  const SumPair resized =
      resizes ? sides_in(settings, "size", value_of(settings, "default_to_square", true)) : SumPair{input};
  const std::array last = crops ? sides_in(settings, "crop_size", true).lengths : resized.lengths;
  if (last != input) {
    throw InputError(
        fmt::format("{}: gives images of {}×{}, but the model's image_size is {}×{}. Correct one of them.",
                    crops ? "crop_size" : "size", last[0], last[1], input[0], input[1]));
  }
  if (crops && !states(settings, "size") && value_of(settings, "do_resize", true)) refuse(settings, "size");
  steps.resizing = crops && !resizes       ? Resizing::none
                   : resized.shortest_edge ? Resizing::keep_aspect
                                           : Resizing::squash;
  steps.resized = resized.lengths;
  steps.crop = 1;
  steps.crop_rounds_down = true;
  const int resample = value_of(settings, "resample", kPillowBilinear);
  if (resizes && resample != kPillowBilinear && resample != kPillowBicubic) refuse(settings, "resample");
  steps.bicubic = resample == kPillowBicubic;
  if (value_of(settings, "do_pad", false)) refuse_any_of(settings, {"pad_size"});
}

void read_levels(const Json& settings, Preprocessing& steps) {
  const double factor =
      value_of(settings, "do_rescale", true) ? value_of(settings, "rescale_factor", 1.0 / 255) : 1;
  if (factor < 1e-9 || factor > 1e9) refuse(settings, "rescale_factor");
  steps.white = static_cast<float>(1 / factor);
  const bool normalises = value_of(settings, "do_normalize", true);
  steps.mean = normalises ? list_of<float>(settings, "image_mean", {0.5}) : std::vector{0.0F};
  steps.deviation = normalises ? list_of<float>(settings, "image_std", {0.5}) : std::vector{1.0F};
}

// Under timm's name for it.
std::string activation_in(const Json& config) {
  static const std::map<std::string, std::string> kRenamed{
      {"gelu_python", "gelu"},        {"gelu_new", "gelu_tanh"},          {"gelu_fast", "gelu_tanh"},
      {"gelu_accurate", "gelu_tanh"}, {"gelu_pytorch_tanh", "gelu_tanh"}, {"hardswish", "hard_swish"}};
  auto name = value_of<std::string>(config, "hidden_act", "gelu");
  if (kRenamed.contains(name)) return kRenamed.at(name);
  constexpr std::array kSame{"gelu", "quick_gelu", "relu", "relu6", "leaky_relu",
                             "silu", "swish",      "mish", "tanh",  "sigmoid"};
  if (std::ranges::count(kSame, name) == 0) refuse(config, "hidden_act");
  return name;
}

}  // namespace

Card read_transformers(const Json& config, const Json& preprocessor) {
  Card card;
  card.architecture = "transformers_" + value_of<std::string>(config, "model_type", "");
  if (card.architecture != "transformers_vit") return card;
  refuse_any_of(config, {"auto_map", "pruned_heads", "quantization_config"});
  const int width = value_of(config, "hidden_size", 768);
  card.arguments = {{"embed_dim", width},
                    {"depth", value_of(config, "num_hidden_layers", 12)},
                    {"num_heads", value_of(config, "num_attention_heads", 12)},
                    {"patch_size", value_of(config, "patch_size", Json(16))},
                    {"mlp_ratio", value_of(config, "intermediate_size", 3072.0) / width},
                    {"norm_eps", value_of(config, "layer_norm_eps", 1e-12)},
                    {"act_layer", activation_in(config)}};
  card.classes.names = class_names_in(config, "id2label");
  card.classes.count = static_cast<int>(card.classes.names.size());
  Preprocessing& steps = card.preprocessing;
  steps.size = size_from(list_of<int>(config, "image_size", {224}), value_of(config, "num_channels", 3));
  within("its image processor", [&] {
    if (!preprocessor.is_object()) throw InputError("is not a JSON object. Save it again.");
    refuse_any_of(preprocessor, {"auto_map"});
    const Json settings = with_defaults(preprocessor);
    read_geometry(settings, steps);
    read_levels(settings, steps);
  });
  steps.assumed.levels = preprocessor.empty();
  return card;
}

}  // namespace abft
