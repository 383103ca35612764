#pragma once

#include "engine/common/journal.h"
#include "engine/tune/tuning.h"

// Measures the tuner's settings, each only as long as its decision needs, and saves what it finds.
namespace abft {

// At twice its BER, a winner may lose at most so many times what is allowed.
inline constexpr double kGentleFailure = 5;

// Trials that the study has already are not run again, so a resumed run goes the same way.
class TrialRunner {
 public:
  TrialRunner(const Subject& subject, const TuningJob& job, const Monitor& monitor);

  const Path& study() const { return path_; }
  const Split& split() const { return split_; }
  const std::vector<Trial>& trials() const { return trials_; }
  Evaluator& search_evaluator() { return search_; }

  // The drop or SDC rate that the target allows.
  double allowed_loss() const { return allowed_loss_; }

  // On a few samples, with the distortion. It is cut short once it is surely far off target.
  Trial search(Stage stage, const Choices& choices);

  // Whether it meets the target with a margin, on many samples.
  bool passes(Stage stage, const Choices& choices);

  // Whether it also meets the target at lower BERs, and fails gently above.
  bool holds_at_other_bers(const Choices& choices);

  // With absolute thresholds, so that the result's config repeats the figures.
  Result hold_out(const Choices& choices);

  // Again, with more trials of each sample.
  Result hold_out_longer(const Choices& choices, const Result& earlier);

 private:
  Index first_look() const;
  Config config_for(Stage stage, const Choices& choices) const;
  Config with_absolute_thresholds(Config config);
  Trial trial_of(Stage stage, const Choices& choices, const Result& result) const;
  Result measure_until_decided(Evaluator& evaluator, const Config& config, const Goal& goal,
                               bool needs_margin) const;
  bool holds_at(const Choices& choices, double ber_factor, double loss_factor);
  void add_distortion(Trial& trial, const Config& config) const;
  void record(const Trial& trial);

  const Subject& subject_;
  const TuningJob& job_;
  Monitor monitor_;  // It only stops.
  std::vector<std::string> names_;
  Split split_;
  OrderedJson header_;
  Path path_;
  Journal journal_;
  std::vector<Trial> trials_;
  Evaluator search_;
  Evaluator check_;
  Evaluator held_out_;
  std::vector<float> clean_logits_;  // Of the search's samples.
  double allowed_loss_ = 0;
};

}  // namespace abft
