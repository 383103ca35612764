#pragma once

#include "engine/results/campaign.h"
#include "engine/run/evaluator.h"

namespace abft {

// Runs a campaign to its end, saving it now and then, and goes on from what an earlier run saved.
class ResumableRun {
 public:
  // Without a path, the file is in the user's cache, under a name that tells runs apart.
  ResumableRun(Campaign& campaign, const std::optional<Path>& path, bool may_resume);

  // The evaluator is of the campaign's shard.
  void run(Evaluator& evaluator, const Monitor& monitor);

  // Once the results are safely out.
  void discard() const;

  std::function<void(const std::string&)> inform;

 private:
  std::optional<Campaign> read_saved();
  void resume(Evaluator& evaluator);
  void save(const Evaluator& evaluator);

  Campaign& campaign_;
  bool chosen_;
  bool may_resume_;
  Path path_;
};

}  // namespace abft
