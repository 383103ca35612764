#pragma once

#include <array>
#include <vector>

#include "engine/common/files.h"

// Finds the files that hold a model folder's weights.
namespace abft {

// In the order in which `transformers` prefers them, and then what Optimum exports.
inline constexpr std::array kWeightFiles{"model.safetensors", "model.safetensors.index.json",
                                         "pytorch_model.bin", "pytorch_model.bin.index.json", "model.onnx"};

// The first of those that a folder has, or else the very first.
Path weights_in(const Path& folder);

// The files that an index lists, or else the file itself.
std::vector<Path> shards_of(const Path& weights);

}  // namespace abft
