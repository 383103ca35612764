#pragma once

#include <optional>

#include "engine/common/json.h"
#include "engine/config/sources.h"
#include "engine/data/image.h"
#include "engine/data/labels.h"

namespace abft {

struct Preprocessing {
  ImageSize size;
  std::vector<float> mean;
  std::vector<float> deviation;
  bool bicubic = false;
  bool squash = false;  // Resize without keeping the aspect ratio.
  // The share of the resized image that is kept. Unset: 0.875, but images of the right size stay whole.
  std::optional<double> crop;
};

// What a model's config says about it. What it leaves out is empty or 0.
struct Card {
  std::string architecture;
  Classes classes;
  Preprocessing preprocessing;
  Json arguments = Json::object();  // Sizes that differ from the architecture's own, under timm's names.
};

// Reads timm's config.json, or that of a `transformers` ViT with its preprocessor_config.json.
Card read_card(const Json& config, const Json& preprocessor = Json::object());

// The user's options replace what the card says.
void apply_options(Card& card, const ModelSource& source);

// Fills what is still missing, with a note for each guess, and checks the whole.
void complete(Preprocessing& preprocessing, std::optional<ImageSize> data_size,
              std::vector<std::string>& notes);

}  // namespace abft
