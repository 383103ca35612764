#include "engine/study/inspection.h"

namespace abft {
namespace {

// Past this, in σ², an error is as bad as any. So the first disaster counts, not its echo in later layers.
constexpr double kWorstError = 1e6;

using Stages =
    std::array<std::vector<float>, 3>;  // Clean, faulty and repaired: GEMM by GEMM, then row by row.

std::vector<float> row_by_row(const HostOutput& y, const GemmShape& shape) {
  std::vector<float> values;
  values.reserve(y.values.size());
  for (Index gemm = 0; gemm < shape.gemms; ++gemm) {
    for (Index row = 0; row < shape.m; ++row) {
      for (Index column = 0; column < shape.n(); ++column)
        values.push_back(y.values[gemm * y.layout.gemm + row * y.layout.row + column * y.layout.column]);
    }
  }
  return values;
}

class Inspector {
 public:
  // Keeps each of the layer's GEMMs that is worse than all before it.
  void consider(const LayerTask& task, const GemmShape& shape, double sigma) {
    const Index size = Index{shape.m} * shape.n();
    for (int gemm = 0; gemm < shape.gemms; ++gemm) {
      const auto part = [&](int stage) { return std::span(stages.at(stage)).subspan(gemm * size, size); };
      double error = 0;
      for (Index place = 0; place < size; ++place)
        error += std::pow(static_cast<double>(part(2)[place]) - part(0)[place], 2);
      error = std::fmin(error / (sigma * sigma), kWorstError);
      if (error <= worst_) continue;
      worst_ = error;
      const auto copy = [&](int stage) { return std::vector(part(stage).begin(), part(stage).end()); };
      found = {task.layer, gemm, {shape.m, shape.n(), copy(0), copy(1), copy(2), task.protection}, {}, sigma};
    }
  }

  Stages stages;
  Inspection found;

 private:
  double worst_ = -1;
};

}  // namespace

Inspection inspect(const Subject& subject, const Config& config, const Mistake& mistake,
                   std::optional<int> layer, const Monitor& monitor) {
  const ModelInfo& model = subject.info();
  const PointKey key = PointKey::of(config, model, false);
  const std::vector<Calibration> calibrations = Study(subject, {}).calibrations(config, monitor);
  Inspector inspector;
  std::vector<LayerTask> tasks;
  for (const LayerTask& task : tasks_for(key, subject)) {
    // Each task is taken apart, so that Y can be copied between its steps.
    std::array steps{LayerTask{.layer = task.layer}, LayerTask{.layer = task.layer, .faults = task.faults},
                     LayerTask{.layer = task.layer, .protection = task.protection}};
    for (std::size_t step = 0; step < steps.size() && layer.value_or(task.layer) == task.layer; ++step) {
      steps.at(step).touch = [&, task, step](const HostOutput& y) {
        const GemmShape& shape = model.layers[task.layer].shape;
        inspector.stages.at(step) = row_by_row(y, shape);
        if (step == 2) inspector.consider(task, shape, calibrations[task.layer].sigma);
      };
    }
    tasks.insert(tasks.end(), steps.begin(), steps.end());
  }
  const auto slot = static_cast<int>(mistake.image % model.batch);
  const PassResult result = subject.model->run({.from = subject.prepare({&mistake.image, 1}, slot),
                                                .first_image = mistake.image - slot,
                                                .images = {slot, slot + 1},
                                                .tasks = tasks,
                                                .trial = static_cast<std::uint32_t>(mistake.trial),
                                                .monitor = monitor});
  Inspection& found = inspector.found;
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    if (tasks[task].layer == found.layer) found.tally += result.tallies[task];
  }
  found.prediction = predictions_of(result.logits, model.classes.count).front();
  return std::move(found);
}

}  // namespace abft
