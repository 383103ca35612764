#pragma once

#include "engine/measures/statistics.h"
#include "engine/tune/goal.h"
#include "engine/tune/optimiser.h"

// Holds what one measurement of the tuner found.
namespace abft {

// The rival is the paper's method, tuned for comparison.
enum class Stage : std::uint8_t { search, check, held_out, uniform, other_ber, rival_search, rival_check };

inline constexpr std::array kStageNames{"search",    "check",        "held-out",   "uniform",
                                        "other-ber", "rival-search", "rival-check"};

constexpr bool is_search(Stage stage) { return stage == Stage::search || stage == Stage::rival_search; }
constexpr bool is_check(Stage stage) {
  return stage == Stage::check || stage == Stage::uniform || stage == Stage::rival_check;
}

// Each trial of a search meets new faults, so that no setting wins by dodging one seed's. The checks share
// another seed, and the held-out samples get a third.
std::uint64_t seed_for(std::uint64_t seed, Stage stage, std::size_t trial = 0);

struct Trial {
  Stage stage = Stage::search;
  Choices choices;
  double ber_factor = 1;
  bool cut_short = false;  // It was decided before all its samples had run.
  int trials =
      0;  // Of each sample. This, the SDC rate and the overhead's interval are missing from old studies.
  double clean_accuracy = 0;
  Estimate accuracy;
  Estimate drop;
  Estimate sdc_rate = Estimate::without_interval(NAN);
  Estimate overhead;
  Observation seen;
  std::optional<double> perplexity;  // Of a language model, whose accuracy is that of the next token.

  const Estimate& figure(Limit limit) const;

  // The first goes by the measured value, and only guides the search. The second needs the whole interval to
  // be on target, and so is the one that may be claimed.
  bool meets(const Goal& goal) const { return goal.slack(figure(goal.limit).value) >= -1e-12; }
  bool meets_with_margin(const Goal& goal) const { return slack(goal).low >= 0; }

  // How far it is on the right side of the target.
  Estimate slack(const Goal& goal) const;

  // In what the tuner minimises.
  bool beats(const Trial& other, const Goal& goal) const {
    return goal.limit == Limit::overhead ? drop.value < other.drop.value
                                         : overhead.value < other.overhead.value;
  }
};

// The check of these choices, at whichever stage it was made.
const Trial* check_of(std::span<const Trial> trials, const Choices& choices);

// The best trial of a stage that keeps a margin, if any does.
const Trial* best_of(std::span<const Trial> trials, Stage stage, const Goal& goal);

}  // namespace abft
