#pragma once

#include "engine/study/study.h"

namespace abft {

struct CurvePoint {
  double ber = 0;
  Index images = 0;
  Estimate accuracy;
  Estimate overhead;
  Cost cost;
};

struct Curve {
  std::optional<Method> method;  // Unset: each layer's own, where they differ.
  std::vector<CurvePoint> points;

  Index images() const;  // Of its least advanced point.
};

// All that is known of one config so far.
struct Snapshot {
  Result current;
  std::vector<Curve> curves;
  Index total_images = 0;

  double progress() const;
};

// The expected flips in one image, over the highest layer's BER.
double flips_per_ber(const Config& config, const ModelInfo& model);

// 1e-8 for step −16, and 3e-8 for −15.
double half_decade(int step);

// Half decades from a flip in every 30 images to 10,000 in each, stretched to reach the config's BER.
std::vector<double> ber_grid(const Config& config, const ModelInfo& model);

// Measures a config and its curves in rounds of doubling size, the config itself first, and publishes each
// gain.
void explore(Study& study, const Config& config, const Monitor& monitor,
             const std::function<void(const Snapshot&)>& publish);

}  // namespace abft
