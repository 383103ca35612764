#include "engine/common/text.h"
#include "engine/model/card_readers.h"

namespace abft {
namespace {

// `from_timm` says whether timm's defaults apply, rather than torchvision's.
Preprocessing read_preprocessing(const Json& pretrained, bool from_timm) {
  Preprocessing steps;
  if (states(pretrained, "input_size")) steps.size = size_from(list_of<int>(pretrained, "input_size"), 0);
  steps.mean = list_of<float>(pretrained, "mean");
  steps.deviation = list_of<float>(pretrained, "std");
  const std::string interpolation =
      lower_case(value_of<std::string>(pretrained, "interpolation", from_timm ? "bicubic" : "bilinear"));
  if (interpolation != "bilinear" && interpolation != "bicubic")
    throw InputError("interpolation: " + in_quotes(interpolation) +
                     " is not supported. Use bilinear or bicubic.");
  steps.bicubic = interpolation == "bicubic";
  if (from_timm || states(pretrained, "crop_mode")) {
    const std::string mode = lower_case(value_of<std::string>(pretrained, "crop_mode", "center"));
    if (mode != "center" && mode != "squash")
      throw InputError("crop_mode: " + in_quotes(mode) + " is not supported. Use center or squash.");
    steps.resizing = mode == "squash" ? Resizing::squash : Resizing::keep_aspect;
  }
  if (states(pretrained, "crop_pct")) steps.crop = value_of(pretrained, "crop_pct", 1.0);
  steps.whole_at_input_size = value_of(pretrained, "whole_at_input_size", false);
  for (const std::string key : {"label_offset", "crop_border_pixels"}) {
    if (value_of(pretrained, key, 0) != 0)
      throw InputError(key + ": is not supported. Load the model in timm, and save it again without it.");
  }
  return steps;
}

}  // namespace

Card read_timm(const Json& config) {
  Card card;
  card.architecture = lower_case(trim(value_of<std::string>(config, "architecture", "")));
  const Json pretrained = value_of(config, "pretrained_cfg", config);
  const auto given = value_of<Json::object_t>(config, "model_args", {});
  for (const auto& [name, value] : given) {
    if (!value.is_null()) card.arguments[name] = value;
  }
  if (states(pretrained, "global_pool")) card.arguments.emplace("global_pool", pretrained["global_pool"]);
  card.trained_pool = value_of<std::string>(config, "global_pool", "");

  const Json& arguments = card.arguments;
  card.classes.count = value_of(arguments, "num_classes",
                                value_of(config, "num_classes", value_of(pretrained, "num_classes", 0)));
  for (const char* key : {"label_names", "labels", "id2label"}) {
    for (const Json* place : {&config, &pretrained}) {
      if (card.classes.names.empty()) card.classes.names = class_names_in(*place, key);
    }
  }

  card.preprocessing =
      read_preprocessing(pretrained, !card.architecture.empty() && !card.architecture.starts_with("cifar_"));
  ImageSize& size = card.preprocessing.size;
  size.channels = value_of(arguments, "in_chans", size.channels);
  if (states(arguments, "img_size") && (size.height == 0 || !value_of(arguments, "dynamic_img_size", false)))
    size = size_from(list_of<int>(arguments, "img_size"), size.channels);
  return card;
}

}  // namespace abft
