#pragma once

#include "engine/common/text.h"
#include "engine/measures/statistics.h"
#include "engine/tasks/task_info.h"

// Writes a measure's figures. A small rate of failures is in scientific notation, but a drop is read in
// points of accuracy, and so stays a percentage for as long as that shows it.
namespace abft {

inline constexpr double kSmallestVisiblePercentage = 5e-5;

inline std::string drop_text(double drop) {
  return std::abs(drop) < kSmallestVisiblePercentage ? rate_text(drop) : percent_text(drop);
}

inline std::string value_text(const Measure& measure, const Estimate& estimate) {
  return measure.interval == Measure::Interval::failure_rate ? rate_text(estimate.value)
                                                             : drop_text(estimate.value);
}

inline std::string interval_text(const Measure& measure, const Estimate& estimate) {
  const bool may_be_scientific = measure.interval == Measure::Interval::failure_rate ||
                                 std::max(-estimate.low, estimate.high) < kSmallestVisiblePercentage;
  return may_be_scientific ? rate_interval_text(estimate.low, estimate.high)
                           : interval_text(estimate.low, estimate.high);
}

}  // namespace abft
