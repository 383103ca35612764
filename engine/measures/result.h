#pragma once

#include "engine/config/config.h"
#include "engine/measures/measures.h"
#include "engine/model/model_info.h"
#include "engine/protection/overhead.h"
#include "engine/tasks/task.h"

// What was measured for one config.
namespace abft {

struct LayerResult {
  Tally tally;
  Cost cost;
  std::optional<Calibration> calibration;  // Where the layer is checked, surveyed or quantised.
};

// What became of one sample. Each answer is given by its first number.
struct Prediction {
  static constexpr std::size_t kMostKept = 200;  // Of the mistakes that the faults caused, and of the others.
  static constexpr std::size_t kFirstKept = 32;

  Index sample = 0;  // In the data set.
  int trial = 0;
  int truth = 0;
  int clean = 0;
  int faulty = 0;
  std::vector<ChangedToken> changed_tokens;

  bool is_mistake() const { return faulty != truth || faulty == kNoPrediction; }

  // Of a mistake.
  bool is_caused_by_faults() const { return clean == truth; }
  bool operator==(const Prediction&) const = default;
};

// It is of the first `samples` of the selection.
struct Result {
  Config config;
  Index samples = 0;
  int trials = 1;
  bool met_margin = false;     // And so stopped, whatever samples remain.
  double chance_of_fault = 0;  // In an inference, if those with and without one were sampled apart. Else 0.
  Measures measures;
  Estimate overhead;
  Cost cost;
  Tally tally;
  double seconds = 0;
  int launches_per_layer = 0;  // As in a PassResult.
  std::vector<LayerResult> layers;
  std::vector<Survey> surveys;                // By layer, for a point that is shown in detail.
  std::vector<Prediction> mistakes;           // The first ones, likewise.
  std::vector<Prediction> first_predictions;  // With strata, of inferences that meet a fault.
};

}  // namespace abft
