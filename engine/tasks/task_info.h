#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What a kind of task calls its samples and its measures. Reports and saved files need only this much of a
// task, and so neither the model nor the data.
namespace abft {

struct ModelInfo;

// A figure that is the mean of a score over samples.
struct Measure {
  // For scores of 0 or 1, for such scores that count failures, for differences of two such scores, or for a
  // figure that is only given as context.
  enum class Interval : std::uint8_t { proportion, failure_rate, paired_difference, none };

  std::string_view name;      // Its key in JSON and CSV.
  std::string_view sums_key;  // That of its sums in shards and checkpoints.
  std::string_view title;
  std::string_view help;
  Interval interval = Interval::proportion;
  bool depends_on_faults = true;  // It is then scored in every trial, and otherwise once.
};

// Every task's first measures are these, in this order, so that the tuner and the plots work for any task.
enum class Role : std::uint8_t {
  quality,        // With faults and protection. Higher is better.
  clean_quality,  // Without faults, in the same number formats.
  drop,           // The second minus the first.
  sdc_rate,       // How often the answer differs from the clean one.
  fp32_quality,   // Without faults, in fp32.
};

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

  const Measure& operator[](Role role) const { return measures[static_cast<std::size_t>(role)]; }
};

// Throws for a name that this release does not know.
const TaskInfo& task_named(std::string_view name);

// What the window shows before anything is open.
const TaskInfo& default_task();

}  // namespace abft
