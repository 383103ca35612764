#pragma once

#include "engine/common/files.h"
#include "engine/run/evaluator.h"
#include "engine/tune/trial.h"

// Finds each layer's cheapest settings that meet a goal.
namespace abft {

struct TuningJob {
  Config config;        // Gives the format, the seed, and each layer's BER and pinned settings.
  Selection selection;  // Of one trial.
  Goal goal;
  EvaluatorOptions options;

  // Where the study is saved, given a tag that differs between studies. One that is there already resumes.
  std::function<Path(const std::string& tag)> study_path;

  // Optional. Gets all trials so far, and the config that their choices go into.
  std::function<void(const Config&, std::span<const Trial>)> on_trials;
};

struct Tuned {
  Path study;
  Split split;                // The held-out selection has the trials that the winner got.
  std::vector<Trial> trials;  // The last is the winner's on the held-out samples.
  Result result;              // Of that one. Its config has absolute thresholds.
  bool has_margin = false;    // The winner's whole interval met the target in its check.
  std::vector<std::string> notes;
};

// Finds the best uniform setting, searches from there on a few samples, checks the best trials on more
// samples with other faults, and measures the winner on held-out samples. Where none keeps a margin, the
// safest wins.
Tuned tune(const Subject& subject, TuningJob job, const Monitor& monitor = {});

}  // namespace abft
