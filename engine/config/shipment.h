#pragma once

#include "engine/common/json.h"
#include "engine/config/config.h"

// The numbers under an export's `thresholds`. They are what gets built into a device, so a run takes them as
// they stand, on any data, and does not calibrate anew.
namespace abft {

struct ShippedLayer {
  std::string name;
  LayerSettings settings;      // Those that the numbers were derived from.
  std::array<int, 3> sizes{};  // M, K and N. 0 where the export does not state them.
  Protection protection;
  Calibration calibration;  // Its σ is 0 where the method needed none.
  bool has_limits = false;  // Earlier exports lack the poison limits, and the range unless it was tested.
  bool has_range = false;
  bool length_varies = false;  // The sizes are then those of a typical text.

  // Whether a run with these settings needs no calibration of its own.
  bool suffices_for(const EffectiveSettings& now) const;

  // `measured` with all that the export knows. The floors of tiles and lines hold only for its own block
  // size.
  Calibration over(Calibration measured, const EffectiveSettings& now) const;

  // Whether the layer is still protected as it was exported. Otherwise its new settings apply to
  // `calibration`.
  bool has_settings(const EffectiveSettings& now, const GemmShape& shape) const;
};

struct Shipment {
  std::string model_sha256;
  Json entries;  // As they are saved again.
  std::map<std::string, ShippedLayer> layers;
};

// All four are parts of one export.
Shipped read_shipment(const Json& thresholds, const Json& result, const Config& config,
                      const std::string& model_sha256);

// A layer's entry under `thresholds`. That of an earlier export keeps its numbers as long as it applies.
OrderedJson shipped_entry(const std::string& layer, const LayerSettings& settings, const GemmShape& shape,
                          const Calibration& calibration, const Shipped& earlier);

// What a layer runs with. `calibration` already includes the export's.
Protection protection_in_force(const std::string& layer, const EffectiveSettings& settings,
                               const GemmShape& shape, const Calibration& calibration,
                               const Shipped& shipped);

}  // namespace abft
