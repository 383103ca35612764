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

// The image processors that only resize, crop and normalise, each with what it does when told nothing.
Json with_defaults(const Json& stated, const std::string& usual_type) {
  static const Json kClip =
      parse_json(R"({"resample": 3, "size": 224, "default_to_square": false, "do_center_crop": true,
      "crop_size": 224, "image_mean": [0.48145466, 0.4578275, 0.40821073], "image_std": [0.26862954, 0.26130258, 0.27577711]})");
  static const std::map<std::string, Json> kDefaults{
      {"ViT", Json::object()},
      {"Beit", {{"resample", 3}, {"crop_size", 224}}},
      {"DeiT", {{"resample", 3}, {"size", 256}, {"do_center_crop", true}, {"crop_size", 224}}},
      {"ConvNext", {{"resample", 3}, {"size", 384}, {"crop_pct", 0.875}}},
      {"Bit", kClip},
      {"CLIP", kClip}};
  const std::string key =
      states(stated, "image_processor_type") ? "image_processor_type" : "feature_extractor_type";
  const std::string type = value_of<std::string>(stated, key, usual_type).substr(0, 100);
  const auto found = kDefaults.find(
      std::regex_replace(type, std::regex("(ImageProcessor(Fast|Pil)?|FeatureExtractor)$"), ""));
  if (found == kDefaults.end()) refuse_key(stated, key);
  Json settings = found->second;
  for (const auto& [name, value] : stated.items()) {
    if (!value.is_null()) settings[name] = value;
  }
  if (found->first != "ConvNext") settings.erase("crop_pct");
  return settings;
}

struct Sides {
  std::array<int, 2> lengths;
  bool shortest_edge = false;
};

Sides sides_in(const Json& settings, const std::string& key, bool number_is_square) {
  if (!states(settings, key)) refuse_key(settings, key);
  Json size = settings[key];
  if (size.is_number()) size = number_is_square ? Json::array({size, size}) : Json{{"shortest_edge", size}};
  if (size.is_array() && size.size() == 2) size = {{"height", size[0]}, {"width", size[1]}};
  const auto length = [&](const char* name) { return within(key, [&] { return value_of(size, name, 0); }); };
  const int edge = length("shortest_edge");
  const Sides sides = edge > 0 ? Sides{{edge, edge}, true} : Sides{{length("height"), length("width")}};
  const auto [shorter, longer] = std::ranges::minmax(sides.lengths);
  if (shorter < 1 || longer > kLongestResizedSide || length("longest_edge") + length("max_height") != 0)
    refuse_key(settings, key);
  return sides;
}

// ConvNeXt's processor, which ResNet uses too, crops a share below 384 pixels, and squashes from there on.
Json without_crop_share(Json settings) {
  constexpr int kSquashedFrom = 384;
  if (!states(settings, "crop_pct")) return settings;
  const int side = sides_in(settings, "size", false).lengths[0];
  const double share = value_of(settings, "crop_pct", 1.0);
  if (share < 0.1 || share > 2) refuse_key(settings, "crop_pct");
  settings["crop_size"] = side;
  settings["do_center_crop"] = side < kSquashedFrom;
  settings["size"] = side < kSquashedFrom ? Json{{"shortest_edge", static_cast<int>(side / share)}}
                                          : Json::array({side, side});
  return settings;
}

void read_geometry(const Json& settings, Preprocessing& steps) {
  const std::array input{steps.size.height, steps.size.width};
  const bool resizes = value_of(settings, "do_resize", true) && states(settings, "size");
  const bool crops = value_of(settings, "do_center_crop", false);
  const Sides resized =
      resizes ? sides_in(settings, "size", value_of(settings, "default_to_square", true)) : Sides{input};
  const std::array last = crops ? sides_in(settings, "crop_size", true).lengths : resized.lengths;
  if (input[0] == 0) {
    steps.size = {steps.size.channels, last[0], last[1]};
  } else if (last != input) {
    throw InputError(
        fmt::format("{}: gives images of {}×{}, but the model's image_size is {}×{}. Correct one of them.",
                    crops ? "crop_size" : "size", last[0], last[1], input[0], input[1]));
  }
  if (crops && !states(settings, "size") && value_of(settings, "do_resize", true))
    refuse_key(settings, "size");
  steps.resizing = crops && !resizes       ? Resizing::none
                   : resized.shortest_edge ? Resizing::keep_aspect
                                           : Resizing::squash;
  steps.resized = resized.lengths;
  steps.crop = 1;
  steps.follows_transformers = true;
  const int resample = value_of(settings, "resample", kPillowBilinear);
  if (resizes && resample != kPillowBilinear && resample != kPillowBicubic) refuse_key(settings, "resample");
  steps.bicubic = resample == kPillowBicubic;
  if (value_of(settings, "do_pad", false)) refuse_any_of(settings, {"pad_size"});
}

void read_levels(const Json& settings, Preprocessing& steps) {
  const double factor =
      value_of(settings, "do_rescale", true) ? value_of(settings, "rescale_factor", 1.0 / 255) : 1;
  if (factor < 1e-9 || factor > 1e9) refuse_key(settings, "rescale_factor");
  steps.white = static_cast<float>(1 / factor);
  const bool normalises = value_of(settings, "do_normalize", true);
  steps.mean = normalises ? list_of<float>(settings, "image_mean", {0.5}) : std::vector{0.0F};
  steps.deviation = normalises ? list_of<float>(settings, "image_std", {0.5}) : std::vector{1.0F};
}

Json vit_arguments(const Json& config) {
  const int width = value_of(config, "hidden_size", 768);
  return {{"embed_dim", width},
          {"depth", value_of(config, "num_hidden_layers", 12)},
          {"num_heads", value_of(config, "num_attention_heads", 12)},
          {"patch_size", value_of(config, "patch_size", Json(16))},
          {"mlp_ratio", value_of(config, "intermediate_size", 3072.0) / width},
          {"norm_eps", value_of(config, "layer_norm_eps", 1e-12)},
          {"act_layer", activation_in(config, "hidden_act", "gelu")}};
}

Json resnet_arguments(const Json& config) {
  const auto type = value_of<std::string>(config, "layer_type", "bottleneck");
  if (type != "bottleneck" && type != "basic") refuse_key(config, "layer_type");
  return {{"embedding_size", value_of(config, "embedding_size", 64)},
          {"hidden_sizes", list_of<int>(config, "hidden_sizes", {256, 512, 1024, 2048})},
          {"depths", list_of<int>(config, "depths", {3, 4, 6, 3})},
          {"bottleneck", type == "bottleneck"},
          {"downsample_in_first_stage", value_of(config, "downsample_in_first_stage", false)},
          {"downsample_in_bottleneck", value_of(config, "downsample_in_bottleneck", false)},
          {"act_layer", activation_in(config, "hidden_act", "relu")}};
}

}  // namespace

void refuse_key(const Json& json, const std::string& key) {
  throw InputError(
      fmt::format("{}: {} is not supported. Save the model with torch.export, and state any preprocessing of "
                  "images there.",
                  key, printable(json_line(json.value(key, Json())).substr(0, 200))));
}

void refuse_any_of(const Json& json, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (states(json, key) && !json[key].empty()) refuse_key(json, key);
  }
}

std::string activation_in(const Json& config, const std::string& key, const std::string& otherwise) {
  static const std::map<std::string, std::string> kRenamed{
      {"gelu_python", "gelu"},        {"gelu_new", "gelu_tanh"},          {"gelu_fast", "gelu_tanh"},
      {"gelu_accurate", "gelu_tanh"}, {"gelu_pytorch_tanh", "gelu_tanh"}, {"hardswish", "hard_swish"}};
  auto name = value_of<std::string>(config, key, otherwise);
  if (kRenamed.contains(name)) return kRenamed.at(name);
  constexpr std::array kSame{"gelu", "quick_gelu", "relu", "relu6", "leaky_relu",
                             "silu", "swish",      "mish", "tanh",  "sigmoid"};
  if (std::ranges::count(kSame, name) == 0) refuse_key(config, key);
  return name;
}

Card read_transformers(const Json& config, const Json& preprocessor) {
  if (std::optional<Card> of_text = read_text_model(config)) return *of_text;
  Card card;
  card.architecture = "transformers_" + value_of<std::string>(config, "model_type", "");
  const bool is_vit = card.architecture == "transformers_vit";
  if (!is_vit && card.architecture != "transformers_resnet") return card;
  refuse_any_of(config, {"auto_map", "pruned_heads", "quantization_config"});
  card.arguments = is_vit ? vit_arguments(config) : resnet_arguments(config);
  card.classes.names = class_names_in(config, "id2label");
  card.classes.count = static_cast<int>(card.classes.names.size());
  Preprocessing& steps = card.preprocessing;
  // A ResNet takes any size, so its processor alone gives one.
  steps.size = size_from(is_vit ? list_of<int>(config, "image_size", {224}) : std::vector{0},
                         value_of(config, "num_channels", 3));
  if (!is_vit && preprocessor.empty()) return card;
  within("its image processor", [&] {
    if (!preprocessor.is_object()) throw InputError("is not a JSON object. Save it again.");
    refuse_any_of(preprocessor, {"auto_map"});
    const Json settings = without_crop_share(with_defaults(preprocessor, is_vit ? "ViT" : "ConvNext"));
    read_geometry(settings, steps);
    read_levels(settings, steps);
  });
  steps.assumed.levels = preprocessor.empty();
  return card;
}

}  // namespace abft
