#include "engine/run/real_tiles.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/run/evaluator.h"
#include "kernels/common/inject.h"

namespace abft {
namespace {

// A text that is shorter than the typical one leaves zeros.
IntegerGemm tile_of(const Gemm& gemm, Scales scales, const IntegerRules& tile) {
  const GemmShape& shape = gemm.shape;
  const int first_row = shape.m / tile.m / 2 * tile.m;
  const int first_column = shape.n() / tile.n / 2 * tile.n;
  const auto steps = [](float value, int fraction_bits) {
    return static_cast<int>(std::lround(std::ldexp(value, fraction_bits)));
  };
  IntegerGemm found{std::vector<int>(Index{tile.m} * tile.k), std::vector<int>(Index{tile.k} * tile.n), {}};
  for (int k = 0; k < std::min(tile.k, shape.k()); ++k) {
    for (int row = 0; row < std::min(tile.m, shape.m); ++row)
      found.w[Index{row} * tile.k + k] =
          steps(ElementTerms<PlainMath>{gemm, first_row + row, 0}.weight(k), scales.weight);
    for (int column = 0; column < std::min(tile.n, shape.n()); ++column)
      found.x[Index{k} * tile.n + column] =
          steps(ElementTerms<PlainMath>{gemm, 0, first_column + column}.input(k), scales.input);
  }
  return found;
}

}  // namespace

std::vector<IntegerGemm> real_tiles(const Subject& subject, const Config& config,
                                    std::span<const ShippedLayer> layers, Index sample,
                                    const Monitor& monitor) {
  const ModelInfo& model = subject.info();
  std::vector<LayerAction> actions = actions_for(PointKey::of(config.unharmed(), model, false), subject,
                                                 EvaluatorOptions().threads_on_host(), monitor);
  std::vector<IntegerGemm> tiles(layers.size());
  for (std::size_t index = 0; index < layers.size(); ++index) {
    const ShippedLayer& layer = layers[index];
    const auto own = std::ranges::find(model.layers, layer.name, &Layer::name);
    if (own == model.layers.end() ||
        actions[own - model.layers.begin()].quantisation != layer.calibration.quantisation)
      throw InputError("The model does not have the weights that " + in_quotes(layer.name) +
                       " was exported for. Give that model, or export the config again.");
    LayerAction& action = actions[own - model.layers.begin()];
    action.operands_hook = [&, index, scales = action.faults.scales](const Gemm& gemm) {
      tiles[index] = tile_of(gemm, scales, IntegerRules(layers[index]).of_a_tile());
    };
  }
  const auto slot = static_cast<int>(sample % model.batch);
  subject.model->run({.from = subject.prepare({&sample, 1}, slot),
                      .first_sample = sample - slot,
                      .samples = {slot, slot + 1},
                      .actions = actions,
                      .monitor = monitor,
                      .reader = subject.task.get()});
  return tiles;
}

}  // namespace abft
