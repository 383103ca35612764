#pragma once

#include <span>

#include "engine/model/model_info.h"

// Groups a network's layers by the blocks that repeat, so that those are drawn, set and reported together.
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

// The layers that do one job in each repeat of a block, such as all `mlp.down_proj`.
struct LayerRole {
  std::string name;  // Where other blocks have such a role too, it starts with the block's family.
  std::vector<int> layers;
};

// A layer that does not repeat is a role by itself.
std::vector<LayerRole> roles_of(std::span<const Layer> layers);

}  // namespace abft
