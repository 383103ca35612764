#pragma once

#include "engine/tasks/task.h"

namespace abft {

// The same task, whose sample i is sample order[i] of the data set. Calibration keeps its own samples.
std::shared_ptr<const Task> reordered(std::shared_ptr<const Task> task,
                                      std::shared_ptr<const std::vector<Index>> order);

}  // namespace abft
