#pragma once

#include <map>

#include "engine/measures/sums.h"
#include "engine/run/subject.h"

// Scores the passes of one point, and adds them up.
namespace abft {

// The clean answers of the samples so far, in the selection's order. Every point is scored against them.
class Reference {
 public:
  Reference(Index first_sample, int answer_size) : first_sample_(first_sample), size_(answer_size) {}

  Index first_sample() const { return first_sample_; }
  Index samples() const { return samples_; }

  // `in_fp32` is empty where it is the same.
  void add(std::vector<int> clean, std::vector<int> in_fp32);
  Answers answers_at(Index place) const;

  // For samples that no point will score again. They count as known from then on.
  void forget_before(Index place);

 private:
  struct Batch {
    std::vector<int> clean;
    std::vector<int> in_fp32;
  };

  Index first_sample_;
  Index size_;
  Index samples_ = 0;
  std::map<Index, Batch> batches_;  // By their first place.
};

// Gathers one point's passes as they come, and adds them up in the order of their batches, so that no
// figure depends on the number of threads.
class Totals {
 public:
  Totals(const Subject& subject, int trials, double margin, bool has_expectation)
      : model_(subject.info()),
        task_(*subject.task),
        trials_(trials),
        margin_(margin),
        has_expectation_(has_expectation) {}

  void add(Index batch, int trial, PassResult pass);
  bool has(Index batch, int trial) const;
  bool met_margin() const { return sums.met_margin; }  // It then takes nothing more in.
  Index batches() const { return batches_; }
  std::span<const float> logits() const { return logits_; }

  // Takes in each next batch that has all its trials and its clean answers. The clean run supplies those.
  void settle(Reference& reference, bool is_clean);
  const std::vector<Prediction>& first_predictions() const { return first_predictions_; }
  void add_details_to(Result& result) const;  // Its surveys and mistakes.

  // Goes on from the sums of the first batches.
  void resume(const Sums& earlier, Index batches);

  Sums sums;
  std::optional<std::vector<float>> losses;  // Once set, it gets each sample's mean score for the drop.

 private:
  struct Pending {
    std::map<int, std::vector<int>> answers;   // By trial.
    std::map<int, std::vector<bool>> flagged;  // Likewise.
    std::vector<int> in_fp32;                  // Only for the clean run of another format.
    std::vector<Tally> tallies;
    std::vector<Survey> surveys;
    std::vector<float> logits;
  };

  void note(const Prediction& mistake);
  void score(const Pending& batch, Index slot, const Reference& reference);
  void take_in(const Pending& batch, const Reference& reference);

  const ModelInfo& model_;
  const Task& task_;
  int trials_;
  double margin_;
  bool has_expectation_;

  std::map<Index, Pending> pending_;
  Index batches_ = 0;
  std::vector<Survey> surveys_;
  std::vector<float> logits_;
  std::vector<Prediction> first_predictions_;
  std::vector<Prediction> mistakes_;
  std::map<bool, std::size_t> mistakes_by_cause_;
};

}  // namespace abft
