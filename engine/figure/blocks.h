#pragma once

#include <span>

#include "engine/model/model_info.h"

// Groups a network's layers for a diagram, so that a block that repeats is drawn once.
namespace abft {

// Consecutive numbered modules that have the same layers, such as blocks.0 to blocks.11. A layer that is in
// no numbered module is a block by itself.
struct RepeatedBlock {
  std::string family;                // "blocks.". Empty for a layer by itself.
  std::vector<std::string> numbers;  // Of the repeats.
  std::vector<std::string> roles;    // The layers' names within a repeat, such as "attn.qkv".
  int first_layer = 0;

  int layer(std::size_t repeat, std::size_t role) const {
    return first_layer + static_cast<int>(repeat * roles.size() + role);
  }
};

// In the order in which they run. Repeats also have the same shapes.
std::vector<RepeatedBlock> repeated_blocks(std::span<const Layer> layers);

}  // namespace abft
