#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/config/sources.h"
#include "engine/data/labels.h"
#include "engine/data/preprocessing.h"
#include "engine/data/text_input.h"
#include "engine/model/device.h"
#include "engine/protection/quantisation.h"
#include "kernels/common/gemm_view.h"

// Describes an open model: its layers, its classes, and what cannot be protected.
namespace abft {

// One GEMM node.
struct Layer {
  std::string name;
  std::string kind;  // "convolution", "linear", "attention" or "matmul".
  GemmShape shape;
  Quantisation quantisation;  // The model's own, if it is quantised.

  bool is_quantised() const { return !quantisation.weight_scales.empty(); }
  double multiply_adds() const { return static_cast<double>(shape.multiply_adds()) * shape.gemms; }
  std::vector<std::int64_t> sizes() const { return {shape.m, shape.k(), shape.n()}; }

  // Its shape for a text of so many tokens.
  GemmShape shape_for(int tokens) const {
    if (!shape.is_typical) return shape;
    if (shape.fixed_weight) return GemmShape::plain(shape.m, shape.k(), tokens);
    return name.ends_with("qk") ? GemmShape::plain(tokens, shape.k(), tokens, shape.gemms, false)
                                : GemmShape::plain(tokens, tokens, shape.n(), shape.gemms, false);
  }
};

// A multiplying operator that gets neither faults nor checks.
struct Uncovered {
  std::string operation;
  std::string reason;
  int calls = 0;
};

struct ModelInfo {
  ModelSource source;
  std::string sha256;
  std::string design;  // What shapes the network beside the model's file: its config and our options.
  ImageSize input;
  Preprocessing preprocessing;
  std::vector<std::filesystem::path> files;  // That hold its weights.
  int outputs = 0;                           // For each sample.
  Classes classes;                           // None where the outputs are not a row. One output has two.
  float decision_level = 0;                  // Above this, a single output stands for class 1.
  std::vector<Layer> layers;
  std::vector<Uncovered> uncovered;
  std::vector<std::string> notes;
  int batch = 1;  // Samples in each pass.
  Device device = Device::cpu;
  std::optional<TextInput> text;

  bool predicts_tokens() const { return text && text->predicts_tokens(); }
  bool lengths_vary() const { return text && text->form == TextInput::Form::own_lengths; }

  std::vector<std::string> layer_names() const {
    std::vector<std::string> names;
    names.reserve(layers.size());
    for (const Layer& layer : layers) names.push_back(layer.name);
    return names;
  }
  double multiply_adds() const {
    double total = 0;
    for (const Layer& layer : layers) total += layer.multiply_adds();
    return total;
  }
};

}  // namespace abft
