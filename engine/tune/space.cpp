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

std::vector<Page> list_pages() {
  std::vector<Page> all;
  const auto add = [&](Page page) {
    page.first = all.empty() ? 0 : all.back().unchecked() + 1;
    page.size = !page.method || stages_of(*page.method).thresholds ? kUnchecked + 1 : 1;
    all.push_back(page);
  };
  for (int step = 0; step < std::ssize(kRanges); ++step) add({.range_step = step});
  for (const Method method : kMethods) {
    const MethodStages& stages = stages_of(method);
    // A method without thresholds or tiles is an end of the page of one that has both.
    if (stages.runs > 1 || (stages.thresholds && stages.tiles && method != kMethodOfFreeLayers))
      add({method});
    if (!stages.range_test || stages.checksums) continue;
    for (const Uncorrectable action : {Uncorrectable::zero, Uncorrectable::clamp}) {
      for (int step = 1; step < std::ssize(kRanges); ++step) add({method, action, step});
    }
  }
  return all;
}

}  // namespace

std::span<const Page> pages() {
  static const std::vector<Page> all = list_pages();
  return all;
}

const Page& page_of(int number) {
  return *std::prev(std::ranges::upper_bound(pages(), number, {}, &Page::first));
}

int number_of(Steps steps) {
  const Page& page = pages()[steps[3]];
  return page.first + std::min((steps[2] * kSteps[1] + steps[1]) * kSteps[0] + steps[0], page.size - 1);
}

Steps steps_of(int number) {
  const Page& page = page_of(number);
  const int on_page = number == page.unchecked() ? kUnchecked - 1 : number - page.first;
  return {on_page % kSteps[0], on_page / kSteps[0] % kSteps[1], on_page / kSteps[0] / kSteps[1],
          static_cast<int>(&page - pages().data())};
}

Choice choice_of(int number) {
  const Page& page = page_of(number);
  const Steps steps = steps_of(number);
  const double range = kRanges.at(page.range_step);
  if (number == page.unchecked()) return {0, 0, 0, false, range, page.method, page.uncorrectable};
  return {kT1.at(steps[0]), kT2.at(steps[1]),  kBlocks.at(steps[2]), true, range,
          page.method,      page.uncorrectable};
}

int nearest_to(const Choice& choice) {
  const auto page = std::ranges::min_element(pages(), {}, [&](const Page& one) {
    return std::tuple(one.method != choice.method, one.uncorrectable != choice.uncorrectable,
                      std::abs(kRanges.at(one.range_step) - choice.range));
  });
  if (!choice.checked) return page->unchecked();
  return number_of({nearest(kT1, choice.t1), nearest(kT2, choice.t2), nearest(kBlocks, choice.block),
                    static_cast<int>(page - pages().begin())});
}

}  // namespace menu

Config with_choices(Config config, std::span<const std::string> layer_names, const Choices& choices,
                    const PinnedSettings& pins) {
  for (std::size_t layer = 0; layer < choices.size(); ++layer) {
    const std::string& name = layer_names[layer];
    Choice choice = choices[layer];
    const auto put = [&](Field field, const std::string& text) {
      if (!pins.holds(name, field) && applies(field, config.settings_of(name)))
        config.override_with(name, field, text);
    };
    // A free layer that has only the range test goes by that method's name.
    if (!pins.holds(name, Field::method) && !choice.method && !choice.checked && choice.range > 0) {
      choice.method = Method::range;
      choice.uncorrectable = info_of(kMethodOfFreeLayers).uncorrectable;
    }
    if (choice.is_unprotected()) choice.method = Method::none;
    if (choice.method) config.override_with(name, Field::method, text_of(*choice.method));
    if (choice.uncorrectable) put(Field::uncorrectable, text_of(*choice.uncorrectable));
    if (!choice.checked || choice.range == 0)
      put(Field::stages, name_in(kStagesNames, choice.checked ? Stages::checksums : Stages::range));
    if (choice.range > 0 && stages_of(config.settings_of(name).method).range_test)
      put(Field::range, exact_text(choice.range));
    put(Field::t1, text_of(Threshold{choice.t1, true}));
    put(Field::t2, text_of(Threshold{choice.t2, true}));
    put(Field::block, std::to_string(choice.block));
  }
  return config;
}

}  // namespace abft
