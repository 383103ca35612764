#pragma once

#include "engine/measures/result.h"

// Curves of figures against a setting, and the values that they are measured at.
namespace abft {

// What the curves vary. Thresholds, in σ, and blocks are set for all layers at once. With `layer`, each point
// has faults in that layer alone, and with `bit` one fault in each inference. The last three have a single
// curve, with the config's own methods.
enum class Over : std::uint8_t { ber, t1, t2, block, thresholds, layer, bit };

inline constexpr std::array kSweptFields{Field::ber, Field::t1, Field::t2, Field::block};  // The first four.
inline constexpr std::array kHeatMapThresholds{0.0625, 0.25, 1.0, 4.0, 16.0, 64.0, 256.0};

struct CurvePoint {
  double x = 0;
  double y = 0;  // T2, where both thresholds vary, or the bit.
  Index samples = 0;
  Measures measures;
  Estimate overhead;
  Cost cost;
  bool met_margin = false;                    // It needs no more samples.
  std::vector<Prediction> first_predictions;  // Only at the config's own BER.

  static CurvePoint of(const Result& result, double x, double y = 0) {
    return {x, y, result.samples, result.measures, result.overhead, result.cost, result.met_margin};
  }
};

struct Curve {
  std::optional<Method> method;  // Unset: each layer's own, where they differ.
  std::vector<CurvePoint> points;
  bool per_layer = false;  // Layers have protection settings of their own, as after tuning.
  std::string variant;     // What else sets it apart in a sweep, such as "T1 2σ".

  std::string name() const;
  Index samples() const;  // Of its least advanced point.
  const CurvePoint* at(double x) const;
};

// All that is known of one config so far.
struct Snapshot {
  Result current;
  Over over = Over::ber;
  std::vector<Curve> curves;
  Index total_samples = 0;
  bool is_rough = false;  // `current` is a first look, from Evaluator::rough.
  Curve vulnerability;    // By layer, with unprotected faults in that layer alone.

  double progress() const;
};

// The expected flips in one sample, over the highest layer's BER.
double flips_per_ber(const Config& config, const ModelInfo& model);

// 1e-8 for step −16, and 3e-8 for −15.
double half_decade(int step);

// Half decades from a flip in every 30 samples to 10,000 in each, stretched to reach the config's BER.
std::vector<double> ber_grid(const Config& config, const ModelInfo& model);

// A curve's points before anything is measured, and the config of one. `bit` has neither.
std::vector<CurvePoint> grid_for(Over over, const Config& config, const ModelInfo& model);
Config config_at(const CurvePoint& place, Over over, const Config& config, const ModelInfo& model);

}  // namespace abft
