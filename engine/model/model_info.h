#pragma once

#include <string>
#include <vector>

#include "engine/config/sources.h"
#include "engine/data/labels.h"
#include "engine/data/preprocessing.h"
#include "engine/model/device.h"
#include "kernels/common/gemm_view.h"

// Describes an open model: its layers, its classes, and what cannot be protected.
namespace abft {

// One GEMM node.
struct Layer {
  std::string name;
  std::string kind;  // "convolution", "linear", "attention" or "matmul".
  GemmShape shape;

  double multiply_adds() const { return static_cast<double>(shape.multiply_adds()) * shape.gemms; }
  std::vector<std::int64_t> sizes() const { return {shape.m, shape.k(), shape.n()}; }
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
  Classes classes;
  std::vector<Layer> layers;
  std::vector<Uncovered> uncovered;
  std::vector<std::string> notes;
  int batch = 1;  // Samples in each pass.
  Device device = Device::cpu;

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
