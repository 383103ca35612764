#pragma once

#include "engine/common/progress.h"
#include "engine/model/card.h"

// Finds the file and the format behind a model's name.
namespace abft {

enum class ModelFormat : std::uint8_t { safetensors, exported_program, torchscript };

struct ModelFile {
  Path path;
  ModelFormat format = ModelFormat::safetensors;
  std::optional<Card> card;  // From the config.json of a model folder.
};

// By its name alone, to tell a dropped model from dropped data.
bool looks_like_model(const Path& path);

// Finds the file behind a model's name, downloading it if need be, and tells its format by its content.
ModelFile locate_model(const std::string& name, const Monitor& monitor);

}  // namespace abft
