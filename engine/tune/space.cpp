#include "engine/tune/space.h"

#include <algorithm>
#include <cmath>

#include "engine/config/values.h"

namespace abft {
namespace menu {
namespace {

int nearest(const auto& values, double wanted) {
  const auto distance = [&](double value) { return std::abs(value - wanted); };
  return static_cast<int>(std::ranges::min_element(values, {}, distance) - values.begin());
}

}  // namespace

Steps steps_of(int number) {
  number = std::min(number, kUnchecked - 1);
  return {number % kSteps[0], number / kSteps[0] % kSteps[1], number / kSteps[0] / kSteps[1]};
}

Choice choice_of(int number) {
  if (number == kUnchecked) return {.checked = false};
  const Steps steps = steps_of(number);
  return {kT1.at(steps[0]), kT2.at(steps[1]), kBlocks.at(steps[2])};
}

int nearest_to(const Choice& choice) {
  if (!choice.checked) return kUnchecked;
  return number_of({nearest(kT1, choice.t1), nearest(kT2, choice.t2), nearest(kBlocks, choice.block)});
}

}  // namespace menu

Config with_choices(Config config, std::span<const std::string> layer_names, const Choices& choices) {
  for (std::size_t layer = 0; layer < choices.size(); ++layer) {
    const std::string& name = layer_names[layer];
    const Choice& choice = choices[layer];
    if (!choice.checked) config.override_with(name, Field::method, text_of(Method::none));
    const Method method = config.settings_of(name).method;
    if (uses_thresholds(method)) {
      config.override_with(name, Field::t1, text_of(Threshold{choice.t1, true}));
      config.override_with(name, Field::t2, text_of(Threshold{choice.t2, true}));
    }
    if (uses_blocks(method)) config.override_with(name, Field::block, std::to_string(choice.block));
  }
  return config;
}

}  // namespace abft
