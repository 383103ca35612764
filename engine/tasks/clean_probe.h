#pragma once

#include <algorithm>
#include <map>

#include "engine/data/dataset.h"
#include "engine/model/model.h"

// Runs the model on a few images, so that wrong labels or preprocessing show before any measurement.
namespace abft {

inline int class_of(std::span<const float> logits, const ModelInfo& model) {
  if (logits.size() == 1) return logits[0] > model.decision_level ? 1 : 0;
  return static_cast<int>(std::ranges::max_element(logits) - logits.begin());
}

// The model's clean predictions on a few images, by which the data are checked before any run.
class CleanProbe {
 public:
  static constexpr int kUnreadable = -1;  // The run reports such an image, if it ever comes to it.

  // `alter`, if given, changes each image before it is preprocessed.
  CleanProbe(const Model& model, const Dataset& data, int threads, Monitor monitor,
             std::function<Image(Image)> alter = {});

  CleanProbe altered(std::function<Image(Image)> alter) const;

  // Each image runs only once, however often it is asked for.
  std::vector<int> predict(const std::vector<Index>& images);

  // How many images run in a fraction of a second, within the given bounds. It is reckoned from the model's
  // size and not from a clock, so that every machine looks at the same images.
  int affordable(int least, int most) const;

 private:
  const Model& model_;
  const Dataset& data_;
  int threads_;
  Monitor monitor_;
  std::function<Image(Image)> alter_;
  std::map<Index, int> known_;
};

// Whether chance is a poor explanation for so many images that only one of two readings gets right.
inline bool is_clear_lead(int wins, int losses) { return wins >= 5 + 3 * losses; }

// Of the images on which two readings of the labels differ, how many the one and the other gets right.
struct Contest {
  int wins = 0;
  int losses = 0;
  int images = 0;
  int labels = 0;  // Among the images.

  // Even an untrained network tells a few labels apart under some assignment, so few labels need a closer
  // fit.
  bool fits() const { return wins >= (0.3 + 0.9 / std::max(labels, 2)) * images; }
  bool far_better() const { return fits() && is_clear_lead(wins, losses); }
};

// At most so many of 0 … count − 1, in an order whose every beginning is spread over the whole range.
std::vector<Index> spread_indices(Index count, Index at_most);

}  // namespace abft
