#pragma once

#include <fmt/format.h>

#include "engine/common/text.h"
#include "engine/measures/statistics.h"
#include "engine/tasks/task_info.h"

// Writes a measure's figures. A small rate of failures is in scientific notation, but a drop is read in
// points of accuracy, and so stays a percentage for as long as that shows it.
namespace abft {

inline constexpr double kSmallestVisiblePercentage = 5e-5;

// Faults can raise a perplexity to 1e43.
inline std::string drop_text(double drop) {
  constexpr double kLargestWithDecimals = 10;
  if (drop >= kLargestWithDecimals) return rounded_text(100 * drop) + '%';
  return std::abs(drop) < kSmallestVisiblePercentage ? rate_text(drop) : percent_text(drop);
}

inline bool is_a_percentage(const Measure& measure) {
  return measure.scale == Measure::Scale::share || measure.scale == Measure::Scale::rise;
}

inline std::string number_text(const Measure& measure, double value) {
  constexpr double kLargestWithDecimals = 1e4;
  const bool has_decimals = measure.scale == Measure::Scale::exponential && value < kLargestWithDecimals;
  return has_decimals ? fmt::format("{:.2f}", value) : rounded_text(value);
}

// An accuracy with so many decimals, or a perplexity.
inline std::string quality_text(const TaskInfo& task, double value, int decimals = 2) {
  return task.has_perplexity() ? number_text(task[Role::quality], value) : percent_text(value, decimals);
}

// What a plot multiplies a measure by, and the title that it then has.
inline double plotted_factor(const Measure& measure) { return is_a_percentage(measure) ? 100 : 1; }
inline std::string plotted_title(const Measure& measure) {
  const bool is_in_points =
      measure.scale == Measure::Scale::share && measure.interval == Measure::Interval::paired_difference;
  return std::string(measure.title) + (is_in_points ? " (points)" : is_a_percentage(measure) ? " (%)" : "");
}

inline std::string value_text(const Measure& measure, const Estimate& estimate) {
  if (!is_a_percentage(measure)) return number_text(measure, estimate.value);
  return measure.interval == Measure::Interval::failure_rate ? rate_text(estimate.value)
                                                             : drop_text(estimate.value);
}

inline std::string interval_text(const Measure& measure, const Estimate& estimate) {
  if (!estimate.has_interval()) return "";
  if (!is_a_percentage(measure))
    return number_text(measure, estimate.low) + " to " + number_text(measure, estimate.high);
  if (estimate.high > 1) return drop_text(estimate.low) + " to " + drop_text(estimate.high);
  const bool may_be_scientific = measure.interval == Measure::Interval::failure_rate ||
                                 std::max(-estimate.low, estimate.high) < kSmallestVisiblePercentage;
  return may_be_scientific ? rate_interval_text(estimate.low, estimate.high)
                           : interval_text(estimate.low, estimate.high);
}

}  // namespace abft
