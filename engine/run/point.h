#pragma once

#include "engine/measures/result.h"

// Identifies a point: one config, reduced to all that decides its result.
namespace abft {

// All that decides a result. Configs with equal keys share one.
struct PointKey {
  std::uint64_t seed = 0;
  bool in_detail =
      false;  // The window shows it in detail, so its deviations are surveyed and its activations kept.
  bool is_clean = false;
  Stratum stratum = Stratum::all;
  int trials = 1;
  std::vector<EffectiveSettings> layers;
  Shipped shipped;
  SystolicArray array;  // These two are unset where no element is broken.
  std::vector<Count> broken;

  static PointKey of(const Config& config, const ModelInfo& model, bool in_detail);

  // What it is compared with: the same number formats, without faults or checks.
  PointKey clean() const;

  bool is_all_fp32() const;

  // Each layer's place among the draws of one inference, for this key's stratum.
  std::vector<Conditioning> conditioning(const ModelInfo& model) const;

  // That an inference meets a fault, where that is rare enough to sample it apart. Else 0.
  double chance_of_rare_fault(const ModelInfo& model) const;

  // How many layers from the first on give, and report, what they did for `earlier`.
  int shared_layers(const PointKey& earlier) const;

  auto operator<=>(const PointKey&) const = default;
};

// The layers that are quantised in the model get int8 in place of the default, fp32.
Config with_models_formats(Config config, const ModelInfo& model);

// Throws where a layer has more faults than can be drawn, a BER and no bit to hit, or a format that it cannot
// have.
void check_faults(const Config& config, const ModelInfo& model);

// The highest BER that all layers may have at once.
double highest_possible_ber(const Config& config, const ModelInfo& model);

}  // namespace abft
