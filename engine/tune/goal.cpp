#include "engine/tune/goal.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {

std::string Goal::text() const {
  return (target_is_accuracy ? "an accuracy of at least " : "a drop of at most ") + percent_text(target);
}

std::uint64_t seed_for(std::uint64_t seed, Stage stage, std::size_t trial) {
  constexpr std::uint64_t kStride = 1'000'003;  // Clear of the seeds that people try next.
  return seed +
         kStride * (stage == Stage::search ? kStageNames.size() + trial : static_cast<std::size_t>(stage));
}

const Trial* find_trial(std::span<const Trial> trials, Stage stage, const Choices& choices) {
  const auto found = std::ranges::find_if(
      trials, [&](const Trial& trial) { return trial.stage == stage && trial.choices == choices; });
  return found == trials.end() ? nullptr : &*found;
}

Split split_samples(Index data_size, const Selection& search, const Goal& goal) {
  constexpr Index kLaterStages = 10;
  const Index available = std::max<Index>(data_size - search.skip, 0);
  const Index samples = search.samples.value_or(
      std::clamp<Index>(available - goal.held_out.value_or(available / 2), 1, Goal::kUsualSamples));
  const Index held_out =
      goal.held_out.value_or(std::min({available / 2, available - samples, kLaterStages * samples}));
  if (held_out < 1 || samples + held_out > available) {
    throw InputError(fmt::format(
        "There are {} images, too few to tune on {} and hold {} out. Ask for fewer, or give more data.",
        grouped_text(available), grouped_text(samples), goal.held_out ? grouped_text(held_out) : "others"));
  }
  // Where samples run short, more trials at least average over the faults.
  const auto stage = [&](Index skip, Index count) {
    const Index trials = std::clamp<Index>(kLaterStages * samples / count, 1, kLaterStages) * search.trials;
    return Selection{skip, count, static_cast<int>(trials), search.margin};
  };
  return {Selection{search.skip, samples, search.trials, search.margin},
          stage(search.skip, std::min(available - held_out, kLaterStages * samples)),
          stage(data_size - held_out, held_out)};
}

}  // namespace abft
