#pragma once

#include "engine/data/dataset.h"
#include "engine/model/model.h"

namespace abft {

class Calibrator;

// A model and a data set that are known to fit each other.
struct Subject {
  std::shared_ptr<const Model> model;
  std::shared_ptr<const Dataset> data;
  std::vector<int> labels;         // The model's class for each image. Empty where the data have no labels.
  std::vector<std::string> notes;  // What the user should know of the two.
  std::shared_ptr<Calibrator> calibrator;  // Shared by all studies of them.

  Subject(std::shared_ptr<const Model> opened_model, std::shared_ptr<const Dataset> opened_data);

  const ModelInfo& info() const { return model->info(); }
  Activations prepare(std::span<const Index> images, int first_slot, int threads = 1) const;

  Provenance provenance(const Selection& selection) const;

  // Changes with the weights, the preprocessing, the labels or the images, but hardly with round-off.
  std::string fingerprint() const;
};

}  // namespace abft
