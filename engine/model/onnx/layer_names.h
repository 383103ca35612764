#pragma once

#include "engine/model/onnx/onnx_file.h"

namespace abft::onnx_import {

// For each node's first output, what its layer was called before the export, as far as the file still tells.
std::map<std::string, std::string> layer_names_in(const Graph& graph);

}  // namespace abft::onnx_import
