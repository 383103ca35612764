#pragma once

#include "engine/model/program.h"

// Reads and writes weights as safetensors.
namespace abft {

NamedTensors read_safetensors(const Path& path);
void write_safetensors(const Path& path, const NamedTensors& tensors);  // As fp32.

}  // namespace abft
