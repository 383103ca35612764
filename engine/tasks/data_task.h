#pragma once

#include "engine/tasks/task.h"

namespace abft {

// A task whose samples are those of a data set, preprocessed as the model asks.
class DataTask : public Task {
 public:
  DataTask(std::shared_ptr<const Model> model, std::shared_ptr<const Dataset> data)
      : model_(std::move(model)), data_(std::move(data)) {}

  Index samples() const override { return data_->size; }
  int length_of(Index sample) const override { return data_->lengths.empty() ? 0 : data_->lengths[sample]; }
  std::string preparation() const override;
  Activations prepare(std::span<const Index> samples, int first_slot, int threads) const override;

 protected:
  const ModelInfo& model() const { return model_->info(); }
  const Dataset& data() const { return *data_; }

 private:
  std::shared_ptr<const Model> model_;
  std::shared_ptr<const Dataset> data_;
};

}  // namespace abft
