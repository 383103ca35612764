#pragma once

#include "engine/common/progress.h"
#include "engine/model/card.h"

// Finds the file and the format behind a model's name.
namespace abft {

enum class ModelFormat : std::uint8_t { safetensors, checkpoint, exported_program, torchscript, onnx };

struct ModelFile {
  std::vector<Path> paths;  // One, or its shards.
  ModelFormat format = ModelFormat::safetensors;
  std::optional<Card> card;  // From the config.json of a model folder.
};

// By its name alone, to tell a dropped model from dropped data.
bool looks_like_model(const Path& path);

// Finds the file behind a model's name, downloading it if need be, and tells its format by its content.
// `check_card` may refuse a model on the hub before its weights are fetched.
ModelFile locate_model(const std::string& name, const Monitor& monitor,
                       const std::function<void(const Card&)>& check_card = {});

// The tokenizer's file: that of `named`, which is a path or a hub name, or else the one beside the model.
Path locate_tokenizer(const std::string& named, const ModelFile& model, const Monitor& monitor);

}  // namespace abft
