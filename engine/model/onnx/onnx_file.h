#pragma once

#include "engine/model/program.h"

// Reads an ONNX file into plain structures, so that one source file alone needs Protocol Buffers.
namespace abft::onnx_import {

using Integers = std::vector<std::int64_t>;

struct Graph;

struct Attribute {
  Integers integers;
  std::vector<double> reals;
  std::string text;
  at::Tensor tensor;
  std::shared_ptr<const Graph> graph;
};

struct Node {
  std::string type;  // With its domain, unless that is ONNX's or ONNX Runtime's.
  std::string name;
  std::vector<std::string> inputs;  // An optional one that is left out has no name.
  std::vector<std::string> outputs;
  std::map<std::string, Attribute> attributes;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<std::string> outputs;
};

struct File {
  Graph graph;
  NamedTensors constants;  // Of all graphs.
  std::int64_t opset = 0;
  std::string input;
  Integers input_shape;  // With −1 for an axis of any length. Empty if it is not stated.
  at::ScalarType input_type = at::kFloat;
  std::vector<Path> weight_files;
};

File read_file(const Path& path);

// From ONNX's number for it.
at::ScalarType scalar_type(std::int64_t number);

}  // namespace abft::onnx_import
