#include "engine/model/card.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <regex>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/model/card_readers.h"

namespace abft {
namespace {

constexpr int kLongestSide = 8192;
constexpr int kMostChannels = 1024;

template <class Parse>
auto parse_list(const std::string& text, Parse parse) {
  if (text.size() > 65536) throw InputError("is too long. Give a few numbers.");
  const std::regex separator(R"((?:[\s,;xX()\[\]]|×)+)");
  std::vector<decltype(parse(text))> values;
  for (std::sregex_token_iterator word(text.begin(), text.end(), separator, -1), end; word != end; ++word) {
    if (word->length() > 0) values.push_back(parse(*word));
  }
  return values;
}

float parse_level(const std::string& text) {
  const auto number = text == "1/255" ? 1.0 / 255 : to_number(text);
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

std::vector<std::string> listed_classes(const ModelSource& source) {
  const bool in_file = source.names_classes_in_a_file();
  const std::string text =
      in_file ? within(source.classes, [&] { return read_text(source.classes, 64); }) : source.classes;
  if (in_file && extension_of(source.classes) == ".json")
    return class_names_in({{"names", parse_json(text)}}, "names");
  const char separator = !in_file ? ',' : text.find('\n') == std::string::npos ? '\r' : '\n';
  std::vector<std::string> names;
  for (const auto part : std::views::split(text, separator)) {
    const std::string_view name = trim({part.begin(), part.end()});
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

void set_crop(Preprocessing& steps, const std::string& text) {
  const bool none = lower_case(trim(text)) == "none";
  steps.crop = none ? 1 : to_number(trim(text));
  if (!steps.crop) throw InputError(in_quotes(text) + " is not a share. Give one such as 0.875, or none.");
  steps.resizing = none || steps.resizing == Resizing::squash ? Resizing::squash : Resizing::keep_aspect;
  steps.resized = {};
  steps.whole_at_input_size = false;
}

// ImageNet's crop goes with its sizes. Smaller networks are trained on whole images.
void complete_crop(Preprocessing& steps) {
  constexpr int kImagenetSide = 224;
  if (!steps.crop) {
    const bool crops = steps.resizing || std::min(steps.size.height, steps.size.width) >= kImagenetSide;
    steps.assumed.crop = !steps.resizing;
    steps.crop = crops ? 0.875 : 1;
    steps.whole_at_input_size = true;
    if (!crops) steps.resizing = Resizing::squash;
  }
  if (!steps.resizing) steps.resizing = Resizing::keep_aspect;
  if (std::isnan(*steps.crop) || *steps.crop < 0.1 || *steps.crop > 2)
    throw InputError(fmt::format("crop_pct is {}. Give a share from 0.1 to 2.", *steps.crop));
}

}  // namespace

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

std::vector<std::string> class_names_in(const Json& json, const std::string& key) {
  if (!states(json, key) || !json[key].is_object()) return value_of<std::vector<std::string>>(json, key, {});
  std::vector<std::string> names;
  while (json[key].contains(std::to_string(names.size())))
    names.push_back(
        within(key, [&] { return value_of<std::string>(json[key], std::to_string(names.size()), ""); }));
  return names;
}

std::string Card::design() const { return json_line(Json::array({architecture, arguments, head})); }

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
  if (!source.mean.empty() && !source.deviation.empty()) {
    steps.white = Preprocessing().white;
    steps.assumed.levels = false;
  }
  if (!source.crop.empty()) within("--crop", [&] { set_crop(steps, source.crop); });
  if (source.names_classes())
    card.classes.names = within("--classes", [&] { return listed_classes(source); });
  card.head = trim(source.head);
  card.compares_outputs |= !source.max_error.empty();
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
    preprocessing.assumed.size = !data_size;
    if (!data_size)
      notes.emplace_back("The model states no input size, so 224×224 is used. Set it with --size.");
  }
  if (preprocessing.takes_pictures &&
      (size.channels < 1 || size.channels > kMostChannels || std::min(size.height, size.width) < 1 ||
       std::max(size.height, size.width) > kLongestSide)) {
    throw InputError(fmt::format("the input size is {}. Give up to {} channels and sides from 1 to {}.",
                                 size_text(size.list()), kMostChannels, kLongestSide));
  }
  const bool colour = size.channels == 3 && preprocessing.takes_pictures;
  const bool unstated = preprocessing.mean.empty() || preprocessing.deviation.empty();
  if (unstated || preprocessing.assumed.levels) {
    preprocessing.assumed.levels = true;
    notes.push_back(
        fmt::format("The model states no mean or std, so {} used. Set them with --mean and --std.",
                    !unstated ? "those usual for its kind are"
                    : colour  ? "ImageNet's are"
                              : "0 and 1 are"));
  }
  if (preprocessing.mean.empty())
    preprocessing.mean = colour ? std::vector{0.485F, 0.456F, 0.406F} : std::vector{0.0F};
  if (preprocessing.deviation.empty())
    preprocessing.deviation = colour ? std::vector{0.229F, 0.224F, 0.225F} : std::vector{1.0F};
  fit_to_channels(preprocessing.mean, size.channels, "mean", false);
  fit_to_channels(preprocessing.deviation, size.channels, "std", true);
  complete_crop(preprocessing);
}

}  // namespace abft
