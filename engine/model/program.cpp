#include "engine/model/program.h"

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {

void state_input(Program& program, const std::vector<std::int64_t>& shape) {
  constexpr std::int64_t kLargestBatch = 4096;
  const auto is_too_long = [](std::int64_t side) { return side < -(1 << 26) || side > 1 << 26; };
  if (shape.size() < 2 || shape[0] > kLargestBatch || std::ranges::any_of(shape, is_too_long))
    throw InputError("takes an input of " + size_text(shape) +
                     ". Export it for a batch of up to 4,096 samples, along the first axis.");
  program.fixed_batch = static_cast<int>(std::max<std::int64_t>(shape[0], 0));
  Preprocessing& steps = program.card.preprocessing;
  if (shape.size() != 4) return steps.shape.assign(shape.begin() + 1, shape.end());
  if (shape[1] > 0) steps.size.channels = static_cast<int>(shape[1]);
  if (shape[2] > 0 && shape[3] > 0)
    steps.size = {steps.size.channels, static_cast<int>(shape[2]), static_cast<int>(shape[3])};
}

}  // namespace abft
