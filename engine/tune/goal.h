#pragma once

#include "engine/config/sources.h"
#include "engine/tasks/task.h"
#include "engine/tune/pinned_settings.h"

// Describes what the tuner is asked for, and which samples it may use for what.
namespace abft {

// Within an overhead the tuner minimises the drop, and otherwise the overhead. A language model's drop is its
// rise in perplexity.
enum class Limit : std::uint8_t { drop, accuracy, sdc_rate, overhead, perplexity_rise };

struct LimitInfo {
  const char* option;
  const char* key;  // In a study.
  const char* title;
  const char* phrase;  // It goes before the number.
  const char* help;
};

inline constexpr auto kLimits = std::to_array<LimitInfo>({
    {"max-drop", "max_drop", "Drop at most", "a drop of at most",
     "The accuracy that may be lost, such as 0.01 (default) or 1%"},
    {"target-accuracy", "target_accuracy", "Accuracy at least", "an accuracy of at least",
     "Or the accuracy to keep"},
    {"max-sdc", "max_sdc", "SDC rate at most", "an SDC rate of at most",
     "Or the share of predictions that may change, such as 1e-4"},
    {"max-overhead", "max_overhead", "Overhead at most", "an overhead of at most",
     "Or the overhead within which to get the best accuracy"},
    {"max-perplexity-rise", "max_perplexity_rise", "Perplexity rise at most", "a perplexity rise of at most",
     "Or, for a language model, how far its perplexity may rise (default 1%)"},
});

constexpr const LimitInfo& info_of(Limit limit) { return kLimits.at(static_cast<std::size_t>(limit)); }

// The limit under the task's own name for it. Throws for one that the task has no measure for.
Limit limit_for(const TaskInfo& task, Limit asked);

// A fraction or a percentage. Only an overhead may be 100% or more.
double parse_target(std::string_view text, Limit limit);

// Only the budget may change when a study resumes.
struct Goal {
  static constexpr int kMostBudget = 2000;
  static constexpr Index kUsualSamples = 500;

  double target = 0.01;
  Limit limit = Limit::drop;
  PinnedSettings pins;
  std::optional<Index> held_out;  // Samples. Unset: as `split_samples` has it.
  int budget = 60;

  // How far a figure of the limited kind is on the right side of the target.
  double slack(double figure) const { return limit == Limit::accuracy ? figure - target : target - figure; }
  std::string text() const;  // "a drop of at most 1.00%"
};

// The checks' samples include the search's, and the held-out ones are the last of the data.
struct Split {
  Selection search;
  Selection check;
  Selection held_out;
};

// `search` names the samples of one trial. The later stages each run about ten times as many.
Split split_samples(Index data_size, const Selection& search, const Goal& goal,
                    Index usual_samples = Goal::kUsualSamples);

inline Index usual_trial_samples(const Task& task) { return task.samples_worth(Goal::kUsualSamples, 4); }

}  // namespace abft
