#include "engine/tune/space.h"

#include <algorithm>
#include <cmath>

#include "engine/common/text.h"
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
  const int on_page = std::min(number % kPage, kUnchecked - 1);
  return {on_page % kSteps[0], on_page / kSteps[0] % kSteps[1], on_page / kSteps[0] / kSteps[1],
          number / kPage};
}

Choice choice_of(int number) {
  const Steps steps = steps_of(number);
  if (number % kPage == kUnchecked) return {.checked = false, .range = kRanges.at(steps[3])};
  return {kT1.at(steps[0]), kT2.at(steps[1]), kBlocks.at(steps[2]), true, kRanges.at(steps[3])};
}

int nearest_to(const Choice& choice) {
  const int page = nearest(kRanges, choice.range);
  if (!choice.checked) return page * kPage + kUnchecked;
  return number_of({nearest(kT1, choice.t1), nearest(kT2, choice.t2), nearest(kBlocks, choice.block), page});
}

}  // namespace menu

Config with_choices(Config config, std::span<const std::string> layer_names, const Choices& choices) {
  for (std::size_t layer = 0; layer < choices.size(); ++layer) {
    const std::string& name = layer_names[layer];
    const Choice& choice = choices[layer];
    if (choice.is_unprotected()) config.override_with(name, Field::method, text_of(Method::none));
    const Method method = config.settings_of(name).method;
    if (stages_of(method).range_test && choice.range > 0)
      config.override_with(name, Field::range, exact_text(choice.range));
    if (has_two_stages(method) && (!choice.checked || choice.range == 0))
      config.override_with(name, Field::stages,
                           name_in(kStagesNames, choice.checked ? Stages::checksums : Stages::range));
    if (!choice.checked) continue;
    if (stages_of(method).thresholds) {
      config.override_with(name, Field::t1, text_of(Threshold{choice.t1, true}));
      config.override_with(name, Field::t2, text_of(Threshold{choice.t2, true}));
    }
    if (stages_of(method).tiles) config.override_with(name, Field::block, std::to_string(choice.block));
  }
  return config;
}

Config with_defaults_of(const LayerSettings& defaults, const Config& tuned,
                        std::span<const std::string> layer_names) {
  Config config = tuned;
  for (const Field field : kTunedFields) {
    set(config.defaults, field, get(defaults, field));
    for (const std::string& name : layer_names) {
      const LayerSettings settings = tuned.settings_of(name);
      if (applies(field, settings) && get(config.settings_of(name), field) != get(settings, field))
        config.override_with(name, field, get(settings, field));
    }
  }
  return config;
}

}  // namespace abft
