#pragma once

#include "engine/run/evaluator.h"
#include "engine/run/tolerance_search.h"

// Runs the search for the tolerable BER on a model.
namespace abft {

// Searches for several configs side by side, which share the clean runs.
class ToleranceFinder {
 public:
  ToleranceFinder(const Subject& subject, const Selection& selection, const EvaluatorOptions& options = {});

  RunInfo run_info() const { return whole_.run_info(); }

  // The layers' BERs stay in proportion, and the result is the highest layer's.
  std::vector<Tolerated> find(std::span<const Config> configs, double allowed_drop,
                              const Monitor& monitor = {});

 private:
  struct Group {
    std::mutex mutex;
    Evaluator evaluator;

    Group(const Subject& subject, const Selection& samples, const EvaluatorOptions& options)
        : evaluator(subject, samples, options) {}
  };

  Tolerated search(const Config& config, double allowed_drop, const Monitor& monitor);
  void add_leads_of(const Portion& block, const Monitor& monitor);

  // Puts a block's close calls before its other samples when it is first needed, and says how many they are.
  Index close_calls_in(const Portion& block, const Monitor& monitor);
  Group* group_of(const Portion& portion, const Monitor& monitor);  // Null if it has no samples.
  PortionResult measure(Config config, const Portion& portion, const Monitor& monitor);

  Evaluator whole_;
  EvaluatorOptions options_;
  std::shared_ptr<std::vector<Index>> order_;  // Of the data set's samples, as far as they are sorted.
  Subject sorted_;

  std::mutex mutex_;
  std::vector<float> leads_;
  std::vector<int> answers_;            // Of the same clean runs, if there were any.
  std::map<Index, Index> close_calls_;  // These two are by a first sample.
  std::map<Index, Group> groups_;
};

}  // namespace abft
