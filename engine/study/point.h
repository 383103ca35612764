#pragma once

#include "engine/abft/overhead.h"
#include "engine/config/config.h"
#include "engine/model/model_info.h"
#include "engine/study/statistics.h"

namespace abft {

// All that decides a result. Configs with equal keys share one.
struct PointKey {
  std::uint64_t seed = 0;
  bool focus = false;  // Its deviations are surveyed, and its activations kept.
  bool is_clean = false;
  std::vector<EffectiveSettings> layers;
  Shipped shipped;

  static PointKey of(const Config& config, const ModelInfo& model, bool focus);

  // What it is compared with: the same number formats, without faults or checks.
  PointKey clean() const;

  bool is_all_fp32() const;

  // How many layers from the first on give, and report, what they did for `earlier`.
  int shared_layers(const PointKey& earlier) const;

  auto operator<=>(const PointKey&) const = default;
};

// Throws where a layer has more faults than can be drawn, or a BER and no bit to hit.
void check_faults(const Config& config, const ModelInfo& model);

// The highest BER that all layers may have at once.
double highest_possible_ber(const Config& config, const ModelInfo& model);

struct LayerResult {
  Tally tally;
  Cost cost;
  std::optional<Calibration> calibration;  // Where the layer is checked, surveyed or quantised.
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
  bool met_margin = false;  // And so stopped, whatever images remain.
  Estimate accuracy;
  Estimate clean_accuracy;
  Estimate drop;
  Estimate sdc_rate;
  Estimate overhead;
  Cost cost;
  Tally tally;
  double seconds = 0;
  int launches_per_layer = 0;  // As in a PassResult.
  double fp32_accuracy = -1;   // Without faults, on the same images. Results of earlier releases lack it.
  std::vector<LayerResult> layers;
  std::vector<Survey> surveys;    // By layer, for a point in focus.
  std::vector<Mistake> mistakes;  // The first ones, likewise.

  bool format_changes_accuracy() const { return fp32_accuracy >= 0 && fp32_accuracy != clean_accuracy.value; }
};

}  // namespace abft
