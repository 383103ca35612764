#pragma once

#include "engine/tasks/task.h"

// Joins a model, its data and their task into the subject of a run.
namespace abft {

class Calibrator;
class FileDigests;

// A model and a data set that are known to fit each other.
struct Subject {
  std::shared_ptr<const Model> model;
  std::shared_ptr<const Dataset> data;
  std::shared_ptr<const Task> task;
  std::vector<std::string> notes;          // What the user should know of the two.
  std::shared_ptr<Calibrator> calibrator;  // Shared by all studies of them.
  std::shared_ptr<FileDigests> digests;

  // Throws unless they fit, which may take a run on a few samples. 0 threads means all.
  Subject(std::shared_ptr<const Model> opened_model, std::shared_ptr<const Dataset> opened_data,
          int threads = 0, const Monitor& monitor = {});

  const ModelInfo& info() const { return model->info(); }
  Activations prepare(std::span<const Index> samples, int first_slot, int threads = 1) const {
    return task->prepare(samples, first_slot, threads);
  }

  Provenance provenance(const Selection& selection) const;

  // Changes with the model, the preprocessing, any label or any sample, and is the same for copies of them on
  // any machine. The first call on a data set reads all of it; later ones, of any run, read only what
  // changed.
  std::string fingerprint(const Monitor& monitor = {}) const;

  // Nothing, if the reading takes longer than this. The next call goes on from there.
  std::optional<std::string> fingerprint_within(double seconds) const;
};

}  // namespace abft
