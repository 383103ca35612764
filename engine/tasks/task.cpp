#include "engine/tasks/task.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/tasks/any_outputs.h"
#include "engine/tasks/classification.h"
#include "engine/tasks/next_token.h"
#include "engine/tasks/preprocessing_guard.h"

namespace abft {
namespace {

// A single output is a regression's, unless there are two classes for it to tell apart.
bool is_classifier(const ModelInfo& model, const Dataset& data) {
  if (!model.source.max_error.empty() || model.classes.count == 0) return false;
  const std::size_t labels = data.labels.named().names.size();
  return model.outputs > 1 || labels == 1 || labels == 2 || !model.classes.names.empty();
}

void check_sizes(const ModelInfo& model, const Dataset& data, std::vector<std::string>& notes) {
  if (data.image_size && data.image_size->channels != model.input.channels) {
    throw InputError("has images of " + size_text(data.image_size->list()) + ", but " +
                     printable(model.source.name) + " takes " + size_text(model.input.list()) +
                     ". Give a model and data that belong together.");
  }
  check_assumed_size(model, data, notes);
}

}  // namespace

const TaskInfo& task_named(std::string_view name) {
  for (const TaskInfo* known :
       {&kClassification, &kClassificationOfNumbers, &kClassificationOfText, &kAnyOutputs, &kNextToken}) {
    if (known->name == name) return *known;
  }
  throw InputError("is of the task " + in_quotes(name) +
                   ", which this release does not know. Update ABFT Explorer.");
}

const TaskInfo& default_task() { return kClassification; }

std::shared_ptr<const Task> open_task(std::shared_ptr<const Model> model, std::shared_ptr<const Dataset> data,
                                      std::vector<std::string>& notes, int threads, const Monitor& monitor) {
  if (model->info().predicts_tokens()) return open_next_token(std::move(model), std::move(data));
  if (!model->info().text) within(data->name, [&] { check_sizes(model->info(), *data, notes); });
  if (!is_classifier(model->info(), *data)) return open_any_outputs(std::move(model), std::move(data), notes);
  return open_classification(std::move(model), std::move(data), notes, threads, monitor);
}

}  // namespace abft
