#include "engine/figure/blocks.h"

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

}  // namespace abft
