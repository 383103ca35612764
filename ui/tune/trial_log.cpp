#include "ui/tune/trial_log.h"

namespace abft {

void TrialLog::show(Contents contents) {
  const bool goes_on = picked_ && *picked_ < contents.trials.size() &&
                       contents.trials[*picked_].choices == contents_.trials[*picked_].choices;
  if (!goes_on) picked_.reset();
  contents_ = std::move(contents);
  Q_EMIT changed();
}

bool TrialLog::is_finished() const {
  return !contents_.trials.empty() && contents_.trials.back().stage == Stage::held_out;
}

std::optional<std::size_t> TrialLog::best() const {
  const std::vector<Trial>& trials = contents_.trials;
  if (is_finished()) return trials.size() - 1;
  std::optional<std::size_t> best;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    const Trial& trial = trials[index];
    if (trial.stage == Stage::search && trial.meets(contents_.goal) &&
        (!best || trial.beats(trials[*best], contents_.goal)))
      best = index;
  }
  return best;
}

std::string TrialLog::title_of_deciding_figure() const {
  const bool has_perplexity = contents_.goal.limit == Limit::perplexity_rise ||
                              (!contents_.trials.empty() && contents_.trials.front().perplexity);
  if (deciding_figure() == Limit::sdc_rate) return "SDC rate (%)";
  return has_perplexity                         ? "Perplexity rise (%)"
         : deciding_figure() == Limit::accuracy ? "Accuracy (%)"
                                                : "Drop (points)";
}

void TrialLog::pick(std::optional<std::size_t> trial) {
  picked_ = trial;
  Q_EMIT changed();
  Q_EMIT picked();
}

Config TrialLog::config_of(std::size_t trial) const {
  return with_choices(contents_.config, contents_.layer_names, contents_.trials.at(trial).choices,
                      contents_.goal.pins);
}

}  // namespace abft
