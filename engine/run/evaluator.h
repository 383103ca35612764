#pragma once

#include "engine/measures/strata.h"
#include "engine/run/batch_runner.h"
#include "engine/run/calibrator.h"
#include "engine/run/layer_actions.h"
#include "engine/run/run_info.h"
#include "engine/run/totals.h"
#include "engine/run/vulnerability.h"

// Measures configs. Both programs, the tuner and the paper's experiments get all their figures from here.
namespace abft {

struct EvaluatorOptions {
  int threads = 0;  // 0: all cores.
  bool keep_logits = false;
  MemoryBudget memory;
  bool shortcuts = true;  // Skip samples that meet no fault, and share GEMMs. Only the time changes.
  bool strata = true;  // Where faults are rare, sample inferences with and without them apart. See strata.h.
  bool keep_losses = false;
  bool is_single_pass =
      false;  // All requests come together, so a clean answer is dropped once they have scored it.

  // These two are for language models. The first costs a clean pass whenever a batch is run again.
  bool measures_divergence = false;
  bool keep_whole_logits = false;  // And not only their summaries.

  // Optional: the clean answers in fp32 for the selection's samples, where the caller has run those already.
  std::shared_ptr<const std::vector<int>> fp32_answers;

  int threads_on_host() const;
};

struct Request {
  Config config;
  bool in_detail =
      false;  // Collects its histograms and mistakes, and keeps its activations for the next edit.
  std::optional<int> trials;  // Unset: the selection's.
};

// Measures configs on one selection of samples, and remembers what it has measured. One thread calls it at a
// time.
class Evaluator {
 public:
  Evaluator(Subject subject, const Selection& selection, const EvaluatorOptions& options = {});
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  const Subject& subject() const { return subject_; }
  const Selection& selection() const { return selection_; }  // With `samples` set.
  int threads() const { return threads_; }
  Count layers_run() const { return runner_.layers_run(); }
  Count products_shared() const { return products_shared_; }  // One for each sample and layer.

  // Measures each config on at least this many samples, reusing earlier results. A stop loses only the
  // passes that were running. With 0 samples nothing runs.
  std::vector<Result> advance(std::span<const Request> requests, Index samples, const Monitor& monitor = {});
  Result evaluate(const Config& config, const Monitor& monitor = {});

  // Throws unless the clean answers of all its samples fit into memory.
  void check_answers_fit() const;

  // `advance` does it too, but may then be timed without it.
  void calibrate_for(std::span<const Request> requests, const Monitor& monitor) const;

  bool is_calibrated_for(const Request& request) const;

  // Measures the first sample alone, with thresholds from a calibration on very few. That gives a first look
  // at a large model within a second, and has no bearing on this evaluator's figures.
  Evaluator& rough();

  // As `advance`, for one fault in each inference. The config's BERs do not matter.
  std::vector<Vulnerability::Cell> vulnerability(const Config& config, Index samples,
                                                 const Monitor& monitor = {});

  // Each layer's, at its block size in the config.
  std::vector<Calibration> calibrations(const Config& config, const Monitor& monitor = {}) const;

  // The first trial's logits so far, in the selection's order, and valid until the next `advance`. With
  // strata, they are of the inferences that meet a fault.
  std::span<const float> logits_so_far(const Config& config) const;

  // Those of plain sampling, in the order in which the data list their samples.
  std::vector<float> logits(const Config& config) const;

  // Each sample's score for the drop so far, as a mean over its trials.
  std::vector<double> losses(const Config& config) const;

  RunInfo run_info() const;
  std::vector<std::string> notes(const Result& result) const { return run_info().notes_on(result); }

  // Of a config that was just advanced. A new evaluator resumes from them, if all of its configs do so from
  // one time.
  StratifiedSums sums(const Config& config) const { return sums_of(keys_of({config})); }
  void resume(const Config& config, const StratifiedSums& sums);

 private:
  struct Point {
    Plan plan;
    Totals totals;
    Reference reference;  // Only a clean run has one.
    Count last_used = 0;
  };

  // The points that a request takes. With strata, the plain one only supplies details and logits.
  struct Keys {
    PointKey plain;
    double chance_of_fault = 0;  // As in StratifiedSums.

    PointKey of(Stratum stratum) const;
    PointKey sampled() const { return chance_of_fault > 0 ? of(Stratum::faulty) : plain; }
  };

  bool compares_logits() const { return options_.measures_divergence && subject_.info().predicts_tokens(); }
  std::set<Calibrator::Key> needs_of(std::span<const Request> requests) const;
  Keys keys_of(const Request& request) const;
  StratifiedSums sums_of(const Keys& keys) const;
  Point& point_for(PointKey key);
  void forget_old_points();
  void plan(std::span<Point*> points, const Monitor& monitor);  // And puts them in the order in which to run.
  PassResult run_clean(const Plan& plan, Index batch, const Monitor& monitor, ProductMemory* memory);
  void run(std::span<Point* const> points, Index batches, const Monitor& monitor);
  Result result_of(const Keys& keys, const Config& config) const;

  Subject subject_;
  Selection selection_;
  EvaluatorOptions options_;
  int threads_;
  BatchRunner runner_;

  std::map<PointKey, Point> points_;
  std::map<PointKey, Vulnerability> vulnerabilities_;
  std::unique_ptr<Evaluator> rough_;
  Count calls_ = 0;
  Count products_shared_ = 0;
};

// A request for each method at each BER, method by method.
std::vector<Request> sweep_requests(const Config& config, const ModelInfo& model,
                                    std::span<const double> bers,
                                    std::span<const std::optional<Method>> methods);

}  // namespace abft
