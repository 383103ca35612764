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

  // One that not every task has, or not in the same place.
  const Estimate* named(std::string_view name) const {
    const auto found = std::ranges::find(task->measures, name, &Measure::name);
    return found == task->measures.end() ? nullptr : &estimates[found - task->measures.begin()];
  }

  // Whether the number formats alone, without faults, give another quality than fp32.
  bool format_changes_quality() const {
    const double in_fp32 = (*this)[Role::fp32_quality].value;
    return !std::isnan(in_fp32) && in_fp32 != (*this)[Role::clean_quality].value;
  }
};

// From the sums of its scores over samples, each of which ran so many trials.
Estimate estimate_of(const TaskInfo& task, const Measure& measure, const Scores& scores, int trials);

// Between a measure's figure and the mean of its scores, in which alone figures may be averaged.
Estimate figure_for(const Measure& measure, const Estimate& mean);
Estimate mean_behind(const Measure& measure, const Estimate& figure);

}  // namespace abft
