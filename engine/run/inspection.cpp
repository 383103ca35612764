#include "engine/run/inspection.h"

namespace abft {
namespace {

// Past this, in σ², an error is as bad as any. So the first disaster counts, not its echo in later layers.
constexpr double kWorstError = 1e6;

// A layer's Y before the faults, after them, and after the protector.
enum Moment : std::uint8_t { before_faults, after_faults, after_repair };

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
  void consider(const LayerAction& action, const GemmShape& shape, double sigma,
                std::span<const Verdict> verdicts) {
    const Index size = Index{shape.m} * shape.n();
    const Index verdicts_each = std::ssize(verdicts) / shape.gemms;
    const auto copy = [](auto values) { return std::vector(values.begin(), values.end()); };
    for (int gemm = 0; gemm < shape.gemms; ++gemm) {
      const auto part = [&](Moment moment) {
        return std::span(outputs.at(moment)).subspan(gemm * size, size);
      };
      double error = 0;
      for (Index place = 0; place < size; ++place)
        error += std::pow(static_cast<double>(part(after_repair)[place]) - part(before_faults)[place], 2);
      error = std::fmin(error / (sigma * sigma), kWorstError);
      if (error <= worst_) continue;
      worst_ = error;
      found = {action.layer,
               gemm,
               {shape.m, shape.n(), copy(part(before_faults)), copy(part(after_faults)),
                copy(part(after_repair)), action.protection,
                copy(verdicts.subspan(gemm * verdicts_each, verdicts_each)), action.faults.model.site},
               {},
               sigma};
    }
  }

  std::array<std::vector<float>, 3> outputs;  // At each moment: GEMM by GEMM, then row by row.
  Inspection found;

 private:
  double worst_ = -1;
};

}  // namespace

Inspection inspect(const Subject& subject, const Config& config, const Prediction& mistake,
                   std::optional<int> layer, const Monitor& monitor) {
  const ModelInfo& model = subject.info();
  const PointKey key = PointKey::of(config, model, false);
  const Evaluator evaluator(subject, {});
  const std::vector<Calibration> calibrations = evaluator.calibrations(config, monitor);
  Inspector inspector;
  std::vector<float> clean;
  std::vector<LayerAction> actions;
  for (const LayerAction& action : actions_for(key, subject, evaluator.threads(), monitor)) {
    if (layer.value_or(action.layer) != action.layer) {
      actions.push_back(action);
      continue;
    }
    // The action runs three times from the clean Y, each time a step further.
    std::array steps{action, action, action};
    steps[before_faults].faults.ber = 0;
    steps[before_faults].faults.broken = {};
    steps[before_faults].protection = steps[after_faults].protection = {};
    steps[after_repair].records_verdicts = true;
    for (const Moment moment : {before_faults, after_faults, after_repair}) {
      steps.at(moment).output_hook = [&, action, moment](const HostOutput& y) {
        const GemmShape& shape = model.layers[action.layer].shape;
        inspector.outputs.at(moment) = row_by_row(y, shape);
        if (moment == after_repair)
          return inspector.consider(action, shape, calibrations[action.layer].sigma, y.verdicts);
        if (moment == before_faults) clean.assign(y.values.begin(), y.values.end());
        std::ranges::copy(clean, y.values.begin());
      };
    }
    actions.insert(actions.end(), steps.begin(), steps.end());
  }
  const auto slot = static_cast<int>(mistake.sample % model.batch);
  const PassResult result = subject.model->run({.from = subject.prepare({&mistake.sample, 1}, slot),
                                                .first_sample = mistake.sample - slot,
                                                .samples = {slot, slot + 1},
                                                .actions = actions,
                                                .trial = static_cast<std::uint32_t>(mistake.trial),
                                                .monitor = monitor,
                                                .reader = subject.task.get()});
  Inspection& found = inspector.found;
  for (std::size_t action = 0; action < actions.size(); ++action) {
    if (actions[action].layer == found.layer) found.tally = result.tallies[action];
  }
  found.prediction = result.answers.front();
  return std::move(found);
}

}  // namespace abft
