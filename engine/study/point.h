#pragma once

#include "engine/abft/overhead.h"
#include "engine/config/config.h"
#include "engine/model/model_info.h"
#include "engine/study/statistics.h"

namespace abft {

// All that decides a result. Configs with equal keys share one.
struct PointKey {
  std::uint64_t seed = 0;
  int bits = 0;
  int fraction_bits = 0;
  bool fixed_point = false;
  bool focus = false;                     // Its deviations are surveyed, and its activations kept.
  std::vector<EffectiveSettings> layers;  // Empty for the clean run.

  static PointKey of(const Config& config, const ModelInfo& model, bool focus);
  NumberFormat format() const { return {fixed_point, bits, fraction_bits}; }
  bool is_clean() const { return layers.empty(); }

  // How many layers from the first on give, and report, what they did for `earlier`.
  int shared_layers(const PointKey& earlier) const;

  auto operator<=>(const PointKey&) const = default;
};

// The highest BER that all layers may have at once.
double highest_possible_ber(NumberFormat format, const ModelInfo& model);

struct LayerResult {
  Tally tally;
  Cost cost;
  std::optional<Calibration> calibration;  // Where the layer is checked or surveyed.
};

// An image that was classified wrongly with faults on. A class of −1 stands for logits that were not finite.
struct Mistake {
  static constexpr std::size_t kMostKept = 200;  // Of those that the faults caused, and of the others.

  Index image = 0;  // In the data set.
  int trial = 0;
  int truth = 0;
  int clean = 0;
  int faulty = 0;

  bool is_caused_by_faults() const { return clean == truth; }
  bool operator==(const Mistake&) const = default;
};

// What was measured for one config, on the first `images` of the selection.
struct Result {
  Config config;
  Index images = 0;
  int trials = 1;
  Estimate accuracy;
  Estimate clean_accuracy;
  Estimate drop;
  Estimate sdc_rate;
  Estimate overhead;
  Cost cost;
  Tally tally;
  double seconds = 0;
  std::vector<LayerResult> layers;
  std::vector<Survey> surveys;    // By layer, for a point in focus.
  std::vector<Mistake> mistakes;  // The first ones, likewise.
};

}  // namespace abft
