#pragma once

#include "engine/common/journal.h"
#include "engine/run/evaluator.h"

namespace abft {

// Measures each config once, and saves the figures as it goes, so that a stopped run resumes.
class PointStore {
 public:
  PointStore(Evaluator& evaluator, const Path& folder);

  const ModelInfo& model() const { return evaluator_.subject().info(); }

  // The keys of `abft eval --json`. With `survey`, also each layer's "msd" and "rcsd" counts, non-finite
  // last.
  const Json& measure(const Config& config, bool survey, const Monitor& monitor);

 private:
  Evaluator& evaluator_;
  Journal journal_;
  std::map<std::string, Json> known_;
};

}  // namespace abft
