#pragma once

#include "engine/tasks/task.h"

// Image classification. A sample is an image, and its answer is the class with the highest logit.
namespace abft {

inline constexpr int kNoPrediction = -1;  // Where a logit is not finite. It is never right.

extern const TaskInfo kClassification;

// As `open_task`. It checks the labels, and any preprocessing that had to be assumed.
std::shared_ptr<const Task> open_classification(std::shared_ptr<const Model> model,
                                                std::shared_ptr<const Dataset> data,
                                                std::vector<std::string>& notes, int threads,
                                                const Monitor& monitor);

}  // namespace abft
