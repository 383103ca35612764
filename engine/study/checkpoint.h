#pragma once

#include "engine/study/campaign.h"
#include "engine/study/study.h"

namespace abft {

// Runs a campaign to its end, saving it now and then, and goes on from what an earlier run saved.
class Checkpoint {
 public:
  // Without a path, the file is in the user's cache, under a name that tells runs apart.
  Checkpoint(Campaign& campaign, const std::optional<Path>& path, bool may_resume);

  // The study is of the campaign's shard.
  void run(Study& study, const Monitor& monitor);

  // Once the results are safely out.
  void discard() const;

  std::function<void(const std::string&)> inform;

 private:
  std::optional<Campaign> read_saved();
  void resume(Study& study);
  void save(const Study& study);

  Campaign& campaign_;
  bool chosen_;
  bool may_resume_;
  Path path_;
};

}  // namespace abft
