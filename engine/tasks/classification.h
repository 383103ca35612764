#pragma once

#include "engine/tasks/task.h"

// Classification. A sample's answer is the class with the highest logit.
namespace abft {

extern const TaskInfo kClassification;
extern const TaskInfo kClassificationOfText;
extern const TaskInfo kClassificationOfNumbers;  // Of signals or table rows. Only its word for them differs.

// As `open_task`. It checks the labels, and any preprocessing that had to be assumed.
std::shared_ptr<const Task> open_classification(std::shared_ptr<const Model> model,
                                                std::shared_ptr<const Dataset> data,
                                                std::vector<std::string>& notes, int threads,
                                                const Monitor& monitor);

}  // namespace abft
