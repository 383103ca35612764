#include "engine/run/layer_actions.h"

#include "engine/config/shipment.h"

namespace abft {
namespace {

std::uint64_t key_of(const std::string& layer) {
  return std::stoull(sha256(layer).substr(0, 16), nullptr, 16);
}

// Without checksums or a survey, the block size does not matter.
bool export_suffices(const PointKey& key, int layer, const ModelInfo& model) {
  EffectiveSettings settings = key.layers[layer];
  const ShippedLayer* shipped = key.shipped.find(model.layers[layer].name, settings.format);
  if (shipped && !settings.checksums && !key.in_detail) settings.block = shipped->protection.block;
  return shipped && shipped->suffices_for(settings);
}

}  // namespace

bool needs_calibration(const PointKey& key, int layer) {
  const EffectiveSettings& settings = key.layers[layer];
  return key.in_detail || settings.checksums || settings.range > 0 || settings.format.is_quantised();
}

void add_needs(std::set<Calibrator::Key>& needed, const PointKey& key, const ModelInfo& model,
               bool all_layers) {
  for (int layer = 0; layer < std::ssize(key.layers); ++layer) {
    if ((all_layers || needs_calibration(key, layer)) && !export_suffices(key, layer, model))
      needed.emplace(layer, key.layers[layer]);
  }
}

Calibration calibration_of(const PointKey& key, int layer, const Subject& subject) {
  const EffectiveSettings& settings = key.layers[layer];
  const ShippedLayer* shipped = key.shipped.find(subject.info().layers[layer].name, settings.format);
  if (export_suffices(key, layer, subject.info())) return shipped->calibration;
  const Calibration measured = subject.calibrator->at({layer, settings});
  return shipped ? shipped->over(measured, settings) : measured;
}

LayerAction action_for(const PointKey& key, int layer, const Layer& info, const Calibration& calibration,
                       std::shared_ptr<const std::vector<Count>> broken) {
  const EffectiveSettings& settings = key.layers[layer];
  return {.layer = layer,
          .faults = {.ber = settings.ber,
                     .format = settings.format,
                     .seed = key.seed,
                     .layer_key = key_of(info.name),
                     .model = settings.faults,
                     .scales = calibration.quantisation.held_as(),
                     .broken = {key.array, broken->data(), static_cast<int>(broken->size())}},
          .protection = protection_in_force(info.name, settings, info.shape, calibration, key.shipped),
          .surveying = key.in_detail ? Surveying::histograms : Surveying::none,
          .quantisation = calibration.quantisation,
          .broken = std::move(broken)};
}

std::vector<LayerAction> actions_for(const PointKey& key, const Subject& subject, int threads,
                                     const Monitor& monitor) {
  std::set<Calibrator::Key> needed;
  add_needs(needed, key, subject.info());
  subject.calibrator->ensure(subject, needed, threads, monitor);
  const std::vector<Conditioning> conditioning = key.conditioning(subject.info());
  const auto broken = std::make_shared<const std::vector<Count>>(key.broken);
  std::vector<LayerAction> actions;
  for (int layer = 0; layer < std::ssize(key.layers); ++layer) {
    const Calibration calibration =
        needs_calibration(key, layer) ? calibration_of(key, layer, subject) : Calibration();
    actions.push_back(action_for(key, layer, subject.info().layers[layer], calibration, broken));
    actions.back().faults.conditioning = conditioning[layer];
  }
  return actions;
}

}  // namespace abft
