#include "engine/tasks/task.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/tasks/classification.h"

namespace abft {

const TaskInfo& task_named(std::string_view name) {
  for (const TaskInfo* known : {&kClassification}) {
    if (known->name == name) return *known;
  }
  throw InputError("is of the task " + in_quotes(name) +
                   ", which this release does not know. Update ABFT Explorer.");
}

const TaskInfo& default_task() { return kClassification; }

std::shared_ptr<const Task> open_task(std::shared_ptr<const Model> model, std::shared_ptr<const Dataset> data,
                                      std::vector<std::string>& notes, int threads, const Monitor& monitor) {
  return open_classification(std::move(model), std::move(data), notes, threads, monitor);
}

}  // namespace abft
