#pragma once

#include <vector>

#include "engine/measures/statistics.h"
#include "engine/tasks/task_info.h"

// The estimates of a task's measures.
namespace abft {

struct Measures {
  const TaskInfo* task = &default_task();
  std::vector<Estimate> estimates =
      std::vector<Estimate>(task->measures.size());  // NaN where an old file lacks one.

  const Estimate& operator[](Role role) const { return estimates[static_cast<std::size_t>(role)]; }
  Estimate& operator[](Role role) { return estimates[static_cast<std::size_t>(role)]; }

  // Whether the number formats alone, without faults, give another quality than fp32.
  bool format_changes_quality() const {
    const double in_fp32 = (*this)[Role::fp32_quality].value;
    return !std::isnan(in_fp32) && in_fp32 != (*this)[Role::clean_quality].value;
  }
};

// From the sums of its scores over samples, each of which ran so many trials.
inline Estimate estimate_of(const Measure& measure, const Scores& scores, int trials) {
  if (scores.count == 0) return Estimate::without_interval(NAN);
  const int scored = measure.depends_on_faults ? trials : 1;
  if (measure.interval == Measure::Interval::paired_difference) return paired_difference(scores, scored);
  if (measure.interval == Measure::Interval::failure_rate) return failure_rate(scores, scored);
  const Estimate estimate = proportion(scores, scored);
  return measure.interval == Measure::Interval::none ? Estimate::without_interval(estimate.value) : estimate;
}

}  // namespace abft
