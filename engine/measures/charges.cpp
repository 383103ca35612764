#include "engine/measures/charges.h"

namespace abft {
namespace {

Tariff tariff_of(const Config& config, const Layer& layer, CostKind kind) {
  return {kind, config.hardware, layer.shape, effective(config.settings_of(layer.name), layer.shape)};
}

Charge per_inference(const Result& result, const Layer& layer, CostKind kind, const Tally& tally) {
  const auto inferences = static_cast<double>(result.samples * result.trials);
  const Charge all = tariff_of(result.config, layer, kind)(tally);
  return {all.gemms, all.detection / inferences, all.recovery / inferences};
}

}  // namespace

Charge charge_of(const Result& result, const ModelInfo& model, CostKind kind, std::size_t layer) {
  if (kind != CostKind::operations)
    return per_inference(result, model.layers[layer], kind, result.layers[layer].tally);
  // This count knows each text's own length.
  const Cost& cost = result.layers[layer].cost;
  const auto inferences = static_cast<double>(result.samples * result.trials);
  return {cost.gemm_operations / inferences, cost.detection.total() / inferences,
          cost.recovery.total() / inferences};
}

Charge charge_of(const Result& result, const ModelInfo& model, CostKind kind) {
  Charge total;
  for (std::size_t layer = 0; layer < result.layers.size(); ++layer)
    total += charge_of(result, model, kind, layer);
  return total;
}

double unprotected_cost(const Config& config, const ModelInfo& model) {
  double total = 0;
  for (const Layer& layer : model.layers)
    total += tariff_of(config, layer, config.hardware.minimised)({}).gemms;
  return total;
}

Estimate minimised_overhead(const Result& result, const ModelInfo& model) {
  const CostKind kind = result.config.hardware.minimised;
  if (kind == CostKind::operations) return result.overhead;
  const Charge own = charge_of(result, model, kind);
  const double in_operations = result.cost.share(result.cost.recovery.total());
  if (in_operations == 0) return Estimate::without_interval(own.overhead());
  const auto end = [&](double bound) {
    return own.overhead() + (bound - result.overhead.value) * own.share(own.recovery) / in_operations;
  };
  return {own.overhead(), end(result.overhead.low), end(result.overhead.high)};
}

double energy_on_array(const Result& result, const ModelInfo& model) {
  double total = 0;
  for (std::size_t index = 0; index < result.layers.size(); ++index) {
    const Layer& layer = model.layers[index];
    const Tally& tally = result.layers[index].tally;
    const bool shares_supply =
        effective(result.config.settings_of(layer.name), layer.shape).faults.faulty_checks;
    const Charge charge =
        per_inference(result, layer, CostKind::energy, shares_supply ? tally : repeats_in(tally));
    total += charge.gemms + charge.extra();
  }
  return total;
}

}  // namespace abft
