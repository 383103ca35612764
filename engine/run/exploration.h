#pragma once

#include "engine/run/evaluator.h"

// Measures the window's curves in rounds, so that rough figures come at once and then sharpen.
namespace abft {

// What the curves vary. Thresholds, in σ, and blocks are set for all layers at once. With `layer`, each point
// has faults in that layer alone, and with `bit` one fault in each inference. The last three have a single
// curve, with the config's own methods.
enum class Over : std::uint8_t { ber, t1, t2, block, thresholds, layer, bit };

inline constexpr std::array kHeatMapThresholds{0.0625, 0.25, 1.0, 4.0, 16.0, 64.0, 256.0};

struct CurvePoint {
  double x = 0;
  double y = 0;  // T2, where both thresholds vary, or the bit.
  Index samples = 0;
  Measures measures;
  Estimate overhead;
  Cost cost;
  bool met_margin = false;

  static CurvePoint of(const Result& result, double x, double y = 0) {
    return {x, y, result.samples, result.measures, result.overhead, result.cost, result.met_margin};
  }
};

struct Curve {
  std::optional<Method> method;  // Unset: each layer's own, where they differ.
  std::vector<CurvePoint> points;
  bool per_layer = false;  // Layers have protection settings of their own, as after tuning.

  Index samples() const;            // Of its least advanced point.
  bool needs(Index samples) const;  // Whether a point has fewer, and has not met the margin.
};

// All that is known of one config so far.
struct Snapshot {
  Result current;
  Over over = Over::ber;
  std::vector<Curve> curves;
  Index total_samples = 0;

  double progress() const;
};

// The expected flips in one sample, over the highest layer's BER.
double flips_per_ber(const Config& config, const ModelInfo& model);

// 1e-8 for step −16, and 3e-8 for −15.
double half_decade(int step);

// Half decades from a flip in every 30 samples to 10,000 in each, stretched to reach the config's BER.
std::vector<double> ber_grid(const Config& config, const ModelInfo& model);

// Measures a config and its curves in rounds of growing size, the config itself first, and publishes each
// gain. The config itself has the first curve, and those of `methods` run with the defaults' protection.
void explore(Evaluator& evaluator, const Config& config, Over over, std::span<const Method> methods,
             const Monitor& monitor, const std::function<void(const Snapshot&)>& publish);

}  // namespace abft
