#include "engine/study/inspection.h"

namespace abft {
namespace {

// Past this, in σ², an error is as bad as any. So the first disaster counts, not its echo in later layers.
constexpr double kWorstError = 1e6;

// Clean, faulty, after the range test, and repaired: GEMM by GEMM, then row by row.
using Copies = std::array<std::vector<float>, 4>;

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
        error += std::pow(static_cast<double>(part(3)[place]) - part(0)[place], 2);
      error = std::fmin(error / (sigma * sigma), kWorstError);
      if (error <= worst_) continue;
      worst_ = error;
      const auto copy = [&](int stage) { return std::vector(part(stage).begin(), part(stage).end()); };
      found = {
          task.layer,
          gemm,
          {shape.m, shape.n(), copy(0), copy(1), copy(3), task.protection, copy(2), task.faults.model.site},
          {},
          sigma};
    }
  }

  Copies stages;
  Inspection found;

 private:
  double worst_ = -1;
};

}  // namespace

Inspection inspect(const Subject& subject, const Config& config, const Mistake& mistake,
                   std::optional<int> layer, const Monitor& monitor) {
  const ModelInfo& model = subject.info();
  const PointKey key = PointKey::of(config, model, false);
  const Study study(subject, {});
  const std::vector<Calibration> calibrations = study.calibrations(config, monitor);
  Inspector inspector;
  std::vector<float> clean;
  std::vector<LayerTask> tasks;
  for (const LayerTask& task : tasks_for(key, subject, study.threads(), monitor)) {
    if (layer.value_or(task.layer) != task.layer) {
      tasks.push_back(task);
      continue;
    }
    // The task runs four times from the clean Y, each time a step further.
    std::array steps{task, task, task, task};
    steps[0].faults.ber = 0;
    steps[0].protection = steps[1].protection = {};
    steps[2].protection.checksums = false;
    for (std::size_t step = 0; step < steps.size(); ++step) {
      steps.at(step).touch = [&, task, step](const HostOutput& y) {
        const GemmShape& shape = model.layers[task.layer].shape;
        inspector.stages.at(step) = row_by_row(y, shape);
        if (step == 3) return inspector.consider(task, shape, calibrations[task.layer].sigma);
        if (step == 0) clean.assign(y.values.begin(), y.values.end());
        std::ranges::copy(clean, y.values.begin());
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
    if (tasks[task].layer == found.layer) found.tally = result.tallies[task];
  }
  found.prediction = predictions_of(result.logits, model.classes.count).front();
  return std::move(found);
}

}  // namespace abft
