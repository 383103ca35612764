#include "engine/model/card.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

constexpr int kLongestSide = 8192;
constexpr int kMostChannels = 1024;

template <class T>
T value_of(const Json& json, const std::string& key, T otherwise) {
  if (!json.contains(key) || json[key].is_null()) return otherwise;
  try {
    return json[key].get<T>();
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{}: {}. Correct it.", key, cause_of(error)));
  }
}

ImageSize size_from(const std::vector<int>& sides, int channels) {
  switch (sides.size()) {
    case 1:
      return {channels, sides[0], sides[0]};
    case 2:
      return {channels, sides[0], sides[1]};
    case 3:
      return {sides[0], sides[1], sides[2]};
    default:
      throw InputError("the input size needs 1 to 3 numbers, such as 224x224 or 1x28x28.");
  }
}

Card read_timm(const Json& config) {
  Card card;
  card.architecture = lower_case(trim(value_of<std::string>(config, "architecture", "")));
  card.arguments = value_of(config, "model_args", Json::object());
  const Json pretrained = value_of(config, "pretrained_cfg", config);
  card.classes.count = value_of(config, "num_classes", value_of(pretrained, "num_classes", 0));
  card.classes.names = value_of<std::vector<std::string>>(config, "label_names", {});
  Preprocessing& steps = card.preprocessing;
  if (pretrained.contains("input_size"))
    steps.size = size_from(value_of<std::vector<int>>(pretrained, "input_size", {}), 0);
  steps.mean = value_of<std::vector<float>>(pretrained, "mean", {});
  steps.deviation = value_of<std::vector<float>>(pretrained, "std", {});
  const std::string interpolation =
      lower_case(value_of<std::string>(pretrained, "interpolation", "bilinear"));
  const std::string crop_mode = lower_case(value_of<std::string>(pretrained, "crop_mode", "center"));
  if (interpolation != "bilinear" && interpolation != "bicubic") {
    throw InputError("interpolation: " + in_quotes(interpolation) +
                     " is not supported. Use bilinear or bicubic.");
  }
  if (crop_mode != "center" && crop_mode != "squash") {
    throw InputError("crop_mode: " + in_quotes(crop_mode) + " is not supported. Use center or squash.");
  }
  steps.bicubic = interpolation == "bicubic";
  steps.squash = crop_mode == "squash";
  if (pretrained.contains("crop_pct")) steps.crop = value_of(pretrained, "crop_pct", 1.0);
  return card;
}

Card read_transformers(const Json& config, const Json& preprocessor) {
  Card card;
  card.architecture = "transformers_" + value_of<std::string>(config, "model_type", "");
  if (card.architecture != "transformers_vit") return card;
  if (value_of<std::string>(config, "hidden_act", "gelu") != "gelu") {
    throw InputError("hidden_act: only gelu is built in. Save the model with torch.export instead.");
  }
  const int width = value_of(config, "hidden_size", 768);
  card.arguments = {{"embed_dim", width},
                    {"depth", value_of(config, "num_hidden_layers", 12)},
                    {"num_heads", value_of(config, "num_attention_heads", 12)},
                    {"patch_size", value_of(config, "patch_size", 16)},
                    {"mlp_ratio", value_of(config, "intermediate_size", 3072.0) / width},
                    {"norm_eps", value_of(config, "layer_norm_eps", 1e-12)}};
  const auto names = value_of<std::map<std::string, std::string>>(config, "id2label", {});
  for (std::size_t index = 0; names.contains(std::to_string(index)); ++index) {
    card.classes.names.push_back(names.at(std::to_string(index)));
  }
  card.classes.count = static_cast<int>(card.classes.names.size());
  constexpr int kPillowBicubic = 3;
  card.preprocessing = {
      .size = size_from({value_of(config, "image_size", 224)}, value_of(config, "num_channels", 3)),
      .mean = value_of<std::vector<float>>(preprocessor, "image_mean", {0.5}),
      .deviation = value_of<std::vector<float>>(preprocessor, "image_std", {0.5}),
      .bicubic = value_of(preprocessor, "resample", 0) == kPillowBicubic,
      .squash = true,
      .crop = 1};
  if (!value_of(preprocessor, "do_normalize", true)) {
    card.preprocessing.mean = {0};
    card.preprocessing.deviation = {1};
  }
  return card;
}

template <class Parse>
auto parse_list(const std::string& text, Parse parse) {
  if (text.size() > 4096) throw InputError("is too long. Give a few numbers.");
  const std::regex separator(R"((?:[\s,;xX()\[\]]|×)+)");
  std::vector<decltype(parse(text))> values;
  for (std::sregex_token_iterator word(text.begin(), text.end(), separator, -1), end; word != end; ++word) {
    if (word->length() > 0) values.push_back(parse(*word));
  }
  return values;
}

float parse_level(const std::string& text) {
  const auto number = to_number(text);
  if (!number)
    throw InputError(in_quotes(text) + " is not a number. Give one for each channel, such as 0.5,0.5,0.5.");
  return static_cast<float>(*number);
}

void fit_to_channels(std::vector<float>& levels, int channels, std::string_view name, bool positive) {
  if (levels.size() == 1) levels.resize(channels, levels.front());
  const auto valid = [&](float level) { return std::isfinite(level) && (!positive || level > 0); };
  if (std::ssize(levels) == channels && std::ranges::all_of(levels, valid)) return;
  throw InputError(fmt::format("the {} is {}. Give one {} number for each of the {} channel(s).", name,
                               fmt::join(levels, ","), positive ? "positive" : "finite", channels));
}

}  // namespace

Card read_card(const Json& config, const Json& preprocessor) {
  if (!config.is_object()) throw InputError("is not a JSON object. Give the model's own config.json.");
  const bool transformers = config.contains("model_type") && !config.contains("architecture");
  return transformers ? read_transformers(config, preprocessor) : read_timm(config);
}

void apply_options(Card& card, const ModelSource& source) {
  Preprocessing& steps = card.preprocessing;
  if (!source.architecture.empty()) card.architecture = lower_case(trim(source.architecture));
  if (!source.mean.empty())
    steps.mean = within("--mean", [&] { return parse_list(source.mean, parse_level); });
  if (!source.deviation.empty())
    steps.deviation = within("--std", [&] { return parse_list(source.deviation, parse_level); });
  if (source.size.empty()) return;
  within("--size", [&] {
    const auto side = [](const std::string& text) {
      return static_cast<int>(parse_whole_number(text, 1, kLongestSide));
    };
    steps.size = size_from(parse_list(source.size, side), steps.size.channels);
  });
}

void complete(Preprocessing& preprocessing, std::optional<ImageSize> data_size,
              std::vector<std::string>& notes) {
  ImageSize& size = preprocessing.size;
  const ImageSize usual = data_size.value_or(ImageSize{3, 224, 224});
  if (size.channels == 0)
    size.channels =
        preprocessing.mean.size() > 1 ? static_cast<int>(preprocessing.mean.size()) : usual.channels;
  if (size.height == 0) {
    size = {size.channels, usual.height, usual.width};
    if (!data_size)
      notes.emplace_back("The model states no input size, so 224×224 is used. Set it with --size.");
  }
  if (size.channels < 1 || size.channels > kMostChannels || std::min(size.height, size.width) < 1 ||
      std::max(size.height, size.width) > kLongestSide) {
    throw InputError(fmt::format("the input size is {}. Give up to {} channels and sides from 1 to {}.",
                                 size_text(size.list()), kMostChannels, kLongestSide));
  }
  const bool colour = size.channels == 3;
  if (preprocessing.mean.empty() || preprocessing.deviation.empty()) {
    notes.push_back(
        fmt::format("The model states no mean or std, so {} used. Set them with --mean and --std.",
                    colour ? "ImageNet's are" : "0 and 1 are"));
  }
  if (preprocessing.mean.empty())
    preprocessing.mean = colour ? std::vector{0.485F, 0.456F, 0.406F} : std::vector{0.0F};
  if (preprocessing.deviation.empty())
    preprocessing.deviation = colour ? std::vector{0.229F, 0.224F, 0.225F} : std::vector{1.0F};
  fit_to_channels(preprocessing.mean, size.channels, "mean", false);
  fit_to_channels(preprocessing.deviation, size.channels, "std", true);
  const double crop = preprocessing.crop.value_or(1);
  if (crop < 0.1 || crop > 2)
    throw InputError(fmt::format("crop_pct is {}. Give a share from 0.1 to 2.", crop));
}

}  // namespace abft
