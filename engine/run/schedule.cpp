#include "engine/run/schedule.h"

namespace abft {
namespace {

// Most flips are lost in round-off, in a ReLU or in a pooling.
constexpr double kManyDraws = 10;

}  // namespace

Schedule::Item Schedule::operator[](Index item) const {
  const Index per_group = side_by_side() * passes_per_batch();
  const Index first = first_batch + item / per_group * side_by_side();
  const Index batches = smaller(side_by_side(), end_batch - first);
  const Index pass = item % per_group / batches;
  return {first + item % per_group % batches, static_cast<int>(pass / points), pass % points};
}

double draws_per_sample(std::span<const LayerAction> actions, const ModelInfo& model) {
  double draws = 0;
  for (const LayerAction& action : actions) {
    const GemmShape& shape = model.layers[action.layer].shape;
    draws += expected_draws(shape, action.faults) * shape.gemms;
    draws += action.faults.broken.count * static_cast<double>(shape.multiply_adds()) /
             std::max(action.faults.broken.array.rows * action.faults.broken.array.columns, 1);
  }
  return draws;
}

int layers_before_many_faults(std::span<const LayerAction> actions, const ModelInfo& model) {
  int layers = 0;
  for (double draws = 0; layers < std::ssize(actions) && draws <= kManyDraws; ++layers)
    draws += draws_per_sample(actions.subspan(layers, 1), model);
  return layers;
}

}  // namespace abft
