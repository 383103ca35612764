#include "engine/model/blocks.h"

#include <algorithm>
#include <ranges>

namespace abft {
namespace {

// Cuts the name at its first part that is a number.
RepeatedBlock block_of(const std::string& name, int layer) {
  for (const auto part : std::views::split(name, '.')) {
    if (part.empty() ||
        !std::ranges::all_of(part, [](char letter) { return letter >= '0' && letter <= '9'; }))
      continue;
    return {{name.begin(), part.begin()},
            {{part.begin(), part.end()}},
            {{std::min(part.end() + 1, name.end()), name.end()}},
            layer};
  }
  return {"", {""}, {name}, layer};
}

bool repeats(const RepeatedBlock& next, const RepeatedBlock& earlier, std::span<const Layer> layers) {
  const auto own = [&](const RepeatedBlock& block) {
    return layers.subspan(block.first_layer, block.roles.size());
  };
  return !next.numbers.front().empty() && !earlier.numbers.front().empty() && next.family == earlier.family &&
         next.roles == earlier.roles &&
         std::ranges::equal(own(next), own(earlier), {}, &Layer::shape, &Layer::shape);
}

}  // namespace

std::vector<RepeatedBlock> repeated_blocks(std::span<const Layer> layers) {
  std::vector<RepeatedBlock> modules;
  for (int layer = 0; layer < std::ssize(layers); ++layer) {
    RepeatedBlock own = block_of(layers[layer].name, layer);
    const bool goes_on = !modules.empty() && !own.numbers.front().empty() &&
                         own.family == modules.back().family && own.numbers == modules.back().numbers;
    goes_on ? modules.back().roles.push_back(own.roles.front()) : modules.push_back(std::move(own));
  }
  std::vector<RepeatedBlock> blocks;
  for (RepeatedBlock& module : modules) {
    !blocks.empty() && repeats(module, blocks.back(), layers)
        ? blocks.back().numbers.push_back(module.numbers.front())
        : blocks.push_back(std::move(module));
  }
  return blocks;
}

std::vector<LayerRole> roles_of(std::span<const Layer> layers) {
  const std::vector<RepeatedBlock> blocks = repeated_blocks(layers);
  const auto is_repeated = [](const RepeatedBlock& block) { return block.numbers.size() > 1; };
  const bool has_one_stack = std::ranges::count_if(blocks, is_repeated) == 1;
  std::vector<LayerRole> roles;
  for (const RepeatedBlock& block : blocks) {
    for (std::size_t role = 0; role < block.roles.size(); ++role) {
      const std::string& own = block.roles[role];
      LayerRole& added = roles.emplace_back(!is_repeated(block) ? layers[block.layer(0, role)].name
                                            : has_one_stack && !own.empty()
                                                ? own
                                                : block.family + '*' + (own.empty() ? "" : '.' + own));
      for (std::size_t repeat = 0; repeat < block.numbers.size(); ++repeat)
        added.layers.push_back(block.layer(repeat, role));
    }
  }
  return roles;
}

}  // namespace abft
