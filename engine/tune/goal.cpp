#include "engine/tune/goal.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {

Limit limit_for(const TaskInfo& task, Limit asked) {
  if (task.has_perplexity() && asked == Limit::accuracy)
    throw InputError(
        "A language model is held to its perplexity. Give --max-perplexity-rise or --max-sdc in place of "
        "--target-accuracy.");
  if (!task.has_perplexity() && asked == Limit::perplexity_rise)
    throw InputError(
        "Only a language model has a perplexity. Give --max-drop in place of --max-perplexity-rise.");
  return task.has_perplexity() && asked == Limit::drop ? Limit::perplexity_rise : asked;
}

double parse_target(std::string_view text, Limit limit) {
  return limit == Limit::overhead ? parse_overhead(text) : parse_share(text);
}

std::string Goal::text() const { return fmt::format("{} {}", info_of(limit).phrase, rate_text(target)); }

Split split_samples(Index data_size, const Selection& search, const Goal& goal, Index usual_samples) {
  constexpr Index kLaterStages = 10;
  const Index available = std::max<Index>(data_size - search.skip, 0);
  const Index samples = search.samples.value_or(
      std::clamp<Index>(available - goal.held_out.value_or(available / 2), 1, usual_samples));
  const Index held_out =
      goal.held_out.value_or(std::min({available / 2, available - samples, kLaterStages * samples}));
  if (held_out < 1 || samples + held_out > available) {
    throw InputError(fmt::format(
        "There are {} samples, too few to tune on {} and hold {} out. Ask for fewer, or give more data.",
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
