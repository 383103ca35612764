#include "engine/tune/open_choices.h"

namespace abft {

OpenChoices::OpenChoices(const std::string& layer, const LayerSettings& settings, double sigma,
                         const PinnedSettings& pins)
    : settings_(settings), may_go_unchecked_(pins.may_leave_unchecked || !pins.holds(layer, Field::method)) {
  for (const Field field : kTunedFields) {
    if (pins.holds(layer, field)) pinned_.insert(field);
  }
  const auto in_sigma = [&](Threshold threshold) {
    return threshold.absolute(sigma) / std::max(sigma, 1e-30);
  };
  own_steps_ =
      menu::steps_of(menu::nearest_to({in_sigma(settings.t1), in_sigma(settings.t2), settings.block, true,
                                       std::max(settings.range.value_or(1), menu::kRanges[1])}));
}

bool OpenChoices::has_any_on(const menu::Page& page) const {
  if (page.method && is_pinned(Field::method)) return false;
  if (page.uncorrectable && is_pinned(Field::uncorrectable) && page.uncorrectable != settings_.uncorrectable)
    return false;
  return page.range_step == 0 || (stages_of(page.method.value_or(settings_.method)).range_test &&
                                  (!is_pinned(Field::range) || page.range_step == own_steps_[3]));
}

bool OpenChoices::has(int number) const {
  const menu::Page& page = menu::page_of(number);
  if (!has_any_on(page)) return false;
  const Method method = page.method.value_or(settings_.method);
  const MethodStages& stages = stages_of(method);
  const bool checked = number != page.unchecked();
  const bool tests_range = page.range_step > 0;
  if (!checked && !tests_range) return page.method ? stages.runs > 1 : may_go_unchecked_;
  if (has_two_stages(method) && is_pinned(Field::stages) &&
      settings_.stages != (!checked      ? Stages::range
                           : tests_range ? Stages::both
                                         : Stages::checksums))
    return false;
  if (!checked) return true;
  // A method with neither stage, such as tmr, has its one outlook in every place of the checksums.
  if (!stages.checksums) return !stages.range_test;
  const menu::Steps steps = menu::steps_of(number);
  return (!is_pinned(Field::t1) || steps[0] == own_steps_[0]) &&
         (!is_pinned(Field::t2) || steps[1] == own_steps_[1]) &&
         (!is_pinned(Field::block) || steps[2] == own_steps_[2]);
}

}  // namespace abft
