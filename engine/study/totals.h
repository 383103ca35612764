#pragma once

#include <map>

#include "engine/model/pass.h"
#include "engine/study/sums.h"

namespace abft {

inline constexpr int kNoPrediction = -1;

// The class with the highest logit in each row, or kNoPrediction where a logit is not finite.
std::vector<int> predictions_of(std::span<const float> logits, int classes);

// What is known of the images so far, in the selection's order.
struct Reference {
  std::span<const int> labels;  // Empty: the clean predictions in fp32 stand in.
  std::vector<int> clean;
  std::vector<int> in_fp32;
  Index first_image = 0;

  int truth(Index image) const { return labels.empty() ? in_fp32[image] : labels[image]; }
  bool is_right(Index image, int prediction) const {
    return prediction != kNoPrediction && prediction == truth(image);
  }
};

// Gathers one point's passes as they come, and adds them up in the order of their batches, so that no
// figure depends on the number of threads.
class Totals {
 public:
  Totals(const ModelInfo& model, int trials, double margin, bool keep_logits)
      : model_(model), trials_(trials), margin_(margin), keep_logits_(keep_logits) {}

  void add(Index batch, int trial, PassResult pass);
  bool has(Index batch, int trial) const;
  bool met_margin() const { return sums.met_margin; }  // It then takes nothing more in.
  Index batches() const { return batches_; }
  std::span<const float> logits() const { return logits_; }

  // Takes in each next batch that has all its trials and its clean predictions. The clean run supplies those.
  void settle(Reference& reference, bool is_clean);
  Result result(const Config& config) const;

  // Goes on from the sums of the first batches.
  void resume(const Sums& earlier, Index batches);

  Sums sums;

 private:
  struct Pending {
    std::map<int, std::vector<int>> predictions;  // By trial.
    std::vector<int> in_fp32;                     // Only for the clean run of another format.
    std::vector<Tally> tallies;
    std::vector<Survey> surveys;
    std::vector<float> logits;
  };

  void note(const Mistake& mistake);
  void take_in(const Pending& batch, const Reference& reference);

  const ModelInfo& model_;
  int trials_;
  double margin_;
  bool keep_logits_;

  std::map<Index, Pending> pending_;
  Index batches_ = 0;
  std::vector<Survey> surveys_;
  std::vector<float> logits_;
  std::vector<Mistake> mistakes_;
  std::map<bool, std::size_t> mistakes_by_cause_;
};

}  // namespace abft
