#pragma once

#include "engine/tasks/task.h"

// For a model that is no classifier, such as a detector, an embedding or a regression. A sample's answer is
// all of its outputs, and it is corrupted where they are too far from the clean run's, relative to their
// norm.
namespace abft {

extern const TaskInfo kAnyOutputs;

// As `open_task`. The allowed error is the model's `max_error`, or else 1%.
std::shared_ptr<const Task> open_any_outputs(std::shared_ptr<const Model> model,
                                             std::shared_ptr<const Dataset> data,
                                             std::vector<std::string>& notes);

}  // namespace abft
