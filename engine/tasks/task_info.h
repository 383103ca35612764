#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

// What a kind of task calls its samples and its measures. Reports and saved files need only this much of a
// task, and so neither the model nor the data.
namespace abft {

struct ModelInfo;

// A figure that is the mean of a score over samples.
struct Measure {
  enum class Interval : std::uint8_t {
    proportion,         // For scores from 0 to 1.
    failure_rate,       // For such scores that count failures.
    paired_difference,  // For what faults add to a score.
    mean,
    none,  // For a figure that is only given as context.
  };

  // How the mean m is given: as a percentage, as it is, as e^m, or as the percentage e^m − 1.
  enum class Scale : std::uint8_t { share, plain, exponential, rise };

  std::string_view name;      // Its key in JSON and CSV.
  std::string_view sums_key;  // That of its sums in shards and checkpoints.
  std::string_view title;
  std::string_view help;
  Interval interval = Interval::proportion;
  bool depends_on_faults = true;  // It is then scored in every trial, and otherwise once.
  Scale scale = Scale::share;
  bool needs_expectation = false;  // It is missing unless a run compares its logits with the clean ones.
};

// Every task's first measures are these, in this order, so that the tuner and the plots work for any task.
enum class Role : std::uint8_t {
  quality,        // With faults and protection. Higher is better, but for a perplexity.
  clean_quality,  // Without faults, in the same number formats.
  drop,           // How much worse the first is than the second.
  sdc_rate,       // How often the answer differs from the clean one.
  fp32_quality,   // Without faults, in fp32.
};

// Tasks whose answers are right or wrong share their measures' keys, and differ only in their words.
constexpr std::array<Measure, 7> measures_of_right_answers(
    const std::array<std::pair<std::string_view, std::string_view>, 7>& titles_and_help) {
  using enum Measure::Interval;
  std::array<Measure, 7> measures{{{"accuracy", "right"},
                                   {"clean_accuracy", "clean_right", {}, {}, proportion, false},
                                   {"drop", "lost", {}, {}, paired_difference},
                                   {"sdc_rate", "changed", {}, {}, failure_rate},
                                   {"fp32_clean_accuracy", "fp32_right", {}, {}, none, false},
                                   {"silent_rate", "changed_silently", {}, {}, failure_rate},
                                   {"flagged_rate", "changed_flagged", {}, {}, failure_rate}}};
  for (std::size_t index = 0; Measure& measure : measures)
    std::tie(measure.title, measure.help) = titles_and_help.at(index++);
  return measures;
}

// A task's other measures may be missing from an older file.
constexpr bool is_in_every_file(std::size_t measure) {
  return measure <= static_cast<std::size_t>(Role::sdc_rate);
}

struct TaskInfo {
  std::string_view name;     // In saved files.
  std::string_view samples;  // Its word for them, in the plural.
  std::span<const Measure> measures;

  // What the user should know of a clean quality that was measured on so many samples.
  std::vector<std::string> (*notes_on)(const ModelInfo& model, bool labelled, std::int64_t samples,
                                       double clean_quality);

  // Above 1 where a sample has many answers, and its scores are their means.
  std::int64_t steps_in_score = 1;

  std::string_view sample() const { return samples.substr(0, samples.size() - 1); }
  bool has_graded_scores() const { return steps_in_score > 1; }
  bool has_perplexity() const { return measures.front().scale == Measure::Scale::exponential; }

  const Measure& operator[](Role role) const { return measures[static_cast<std::size_t>(role)]; }
};

// Throws for a name that this release does not know.
const TaskInfo& task_named(std::string_view name);

// What the window shows before anything is open.
const TaskInfo& default_task();

}  // namespace abft
