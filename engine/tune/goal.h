#pragma once

#include "engine/config/sources.h"
#include "engine/measures/statistics.h"
#include "engine/tune/optimiser.h"

// Describes what the tuner is asked for, which samples each stage gets, and what a trial found.
namespace abft {

// What is asked of the tuner. Only the budget may change when a study resumes.
struct Goal {
  static constexpr int kMostBudget = 2000;
  static constexpr Index kUsualSamples = 500;

  double target = 0.01;
  bool target_is_accuracy = false;  // Else it is the largest drop.
  bool may_leave_unchecked = false;
  std::optional<Index> held_out;  // Samples. Unset: as `split_samples` has it.
  int budget = 60;

  // How far the figures are on the right side of the target.
  double slack(double accuracy, double drop) const {
    return target_is_accuracy ? accuracy - target : target - drop;
  }
  std::string text() const;  // "a drop of at most 1.00%"
};

enum class Stage : std::uint8_t { search, check, held_out };

inline constexpr std::array kStageNames{"search", "check", "held-out"};

// Each trial of the search meets new faults, so that no setting wins by dodging one seed's. The checks share
// another seed, and the held-out samples get a third.
std::uint64_t seed_for(std::uint64_t seed, Stage stage, std::size_t trial = 0);

// The samples of each stage. The checks' include the search's, and the held-out ones are the last of the
// data.
using Split = std::array<Selection, kStageNames.size()>;

// `search` names the samples of one trial. The later stages each run about ten times as many.
Split split_samples(Index data_size, const Selection& search, const Goal& goal);

struct Trial {
  Stage stage = Stage::search;
  Choices choices;
  bool cut_short = false;  // It was hopeless before all its samples had run.
  double clean_accuracy = 0;
  Estimate accuracy;
  Estimate drop;
  double overhead = 0;
  Observation seen;

  // The first goes by the measured value, and only guides the search. The second needs the whole interval to
  // be on target, and so is the one that may be claimed.
  bool meets(const Goal& goal) const { return goal.slack(accuracy.value, drop.value) >= -1e-12; }
  bool meets_with_margin(const Goal& goal) const { return goal.slack(accuracy.low, drop.high) >= 0; }
};

const Trial* find_trial(std::span<const Trial> trials, Stage stage, const Choices& choices);

}  // namespace abft
