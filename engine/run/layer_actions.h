#pragma once

#include "engine/run/calibrator.h"
#include "engine/run/point.h"

// Turns a point's settings into the absolute numbers that its layers run with. Those come from the export
// that its config came from, and from calibration where that has none.
namespace abft {

// Whether the layer is checked, surveyed or quantised.
bool needs_calibration(const PointKey& key, int layer);

// Adds what has to be measured for the point, or for all of its layers whatever their settings.
void add_needs(std::set<Calibrator::Key>& needed, const PointKey& key, const ModelInfo& model,
               bool all_layers = false);

// Once the layer's needs have been met.
Calibration calibration_of(const PointKey& key, int layer, const Subject& subject);

// Without the layer's place among the draws of a stratum.
LayerAction action_for(const PointKey& key, int layer, const Layer& info, const Calibration& calibration,
                       std::shared_ptr<const std::vector<Count>> broken);

// An action for each layer, with what calibration that takes.
std::vector<LayerAction> actions_for(const PointKey& key, const Subject& subject, int threads,
                                     const Monitor& monitor);

}  // namespace abft
