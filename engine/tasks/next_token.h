#pragma once

#include "engine/tasks/task.h"

// A language model's task. A sample is a window of tokens, all of which but the first are predicted.
namespace abft {

extern const TaskInfo kNextToken;

std::shared_ptr<const Task> open_next_token(std::shared_ptr<const Model> model,
                                            std::shared_ptr<const Dataset> data);

}  // namespace abft
