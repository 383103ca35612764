#include "engine/results/resumable_run.h"

#include "engine/common/error.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"

namespace abft {
namespace {

constexpr double kSecondsInRound = 4;

// The fingerprint is left out: it takes some passes, which a short run need not pay for.
Path path_in_cache(Campaign campaign) {
  campaign.fingerprint.clear();
  const Json run{campaign.identity(), campaign.shard.index, portable_name(campaign.of.data)};
  return cache_home() / "abft-explorer/checkpoints" / (sha256(json_line(run)).substr(0, 16) + ".json");
}

// A shard has one already.
void take_fingerprint(Campaign& campaign, const Evaluator& evaluator) {
  if (campaign.fingerprint.empty()) campaign.fingerprint = evaluator.subject().fingerprint();
}

}  // namespace

ResumableRun::ResumableRun(Campaign& campaign, const std::optional<Path>& path, bool may_resume)
    : campaign_(campaign),
      chosen_(path),
      may_resume_(may_resume),
      path_(path ? *path : path_in_cache(campaign)) {}

// Another engine's progress is only of use to that engine, so it stays, and this run saves beside it.
std::optional<Campaign> ResumableRun::read_saved() {
  for (std::error_code error; std::filesystem::exists(path_, error);) {
    Campaign saved =
        within(path_, [&] { return campaign_in(parse_json(read_text(path_, Campaign::kLargestMiB))); });
    if (saved.revision == campaign_.revision) return saved;
    const Path theirs = path_;
    path_ += ".revision-" + std::to_string(campaign_.revision);
    inform(printable(theirs.string()) + " is from engine revision " + std::to_string(saved.revision) +
           ", whose figures do not add up with this one's. It is left as it is, and progress is kept in " +
           printable(path_.string()));
  }
  return std::nullopt;
}

void ResumableRun::resume(Evaluator& evaluator) {
  try {
    const std::optional<Campaign> found = read_saved();
    if (!found) return;
    const Campaign& saved = *found;
    take_fingerprint(campaign_, evaluator);
    if (json_line(saved.identity()) != json_line(campaign_.identity()) ||
        saved.shard.index != campaign_.shard.index) {
      throw InputError(
          path_.string() +
          ": is the checkpoint of another run. Repeat that run's options, or give another name.");
    }
    if (!may_resume_) return;
    for (std::size_t point = 0; point < saved.sums.size(); ++point)
      evaluator.resume(saved.configs[point], saved.sums[point]);
    campaign_.sums = saved.sums;
    campaign_.seconds = saved.seconds;
    inform("Resuming after " +
           grouped_text(std::ranges::max(saved.sums, {}, &StratifiedSums::samples).samples()) + ' ' +
           std::string(campaign_.of.task->samples) + ", from " + printable(path_.string()));
  } catch (const InputError&) {
    // One in the cache is of data that have changed since, and is of no use.
    if (chosen_) throw;
  }
}

void ResumableRun::save(const Evaluator& evaluator) {
  // Large data that are new are read a little at a time, so that a short run never waits for all of them.
  if (campaign_.fingerprint.empty())
    campaign_.fingerprint = evaluator.subject().fingerprint_within(kSecondsInRound / 8).value_or("");
  if (campaign_.fingerprint.empty()) return;
  try {
    if (!chosen_) made_folder(path_.parent_path());
    write_file(path_, json_line(to_json(campaign_)));
  } catch (const InputError& error) {
    inform(std::string("The run goes on, but could not save its progress. ") + error.what());
    inform = [](const std::string& /*again*/) {};
  }
}

void ResumableRun::run(Evaluator& evaluator, const Monitor& monitor) {
  resume(evaluator);
  std::vector<Request> requests;
  requests.reserve(campaign_.configs.size());
  for (const Config& config : campaign_.configs) requests.push_back({config});
  const Index total = evaluator.selection().samples.value_or(0);
  const auto samples_done = [&] {
    Index least = campaign_.sums.empty() ? 0 : total;
    for (const StratifiedSums& sums : campaign_.sums)
      least = std::min(least, sums.sampled.met_margin ? total : sums.samples());
    return least;
  };
  const Index least_step = Index{evaluator.subject().info().batch} * evaluator.threads();
  evaluator.calibrate_for(requests, monitor);
  Stopwatch since_saved;
  for (Index step = least_step; samples_done() < total;) {
    const Index done = samples_done();
    const Index more = std::min(step, total - done);
    const Stopwatch watch;
    evaluator.advance(requests, done + more,
                      {monitor.stop, [&](std::string_view task, Count part, Count whole) {
                         monitor.report(task, done + more * part / std::max<Count>(whole, 1), total);
                       }});
    campaign_.seconds += watch.seconds();
    campaign_.sums.clear();
    for (const Config& config : campaign_.configs) campaign_.sums.push_back(evaluator.sums(config));
    step = std::max<Index>(
               std::llround(std::min(kSecondsInRound / watch.seconds(), 64.0) * static_cast<double>(step)) /
                   least_step,
               1) *
           least_step;
    if (since_saved.seconds() < kSecondsInRound / 2) continue;
    save(evaluator);
    since_saved = {};
  }
}

void ResumableRun::discard() const {
  std::error_code absent;
  std::filesystem::remove(path_, absent);
}

}  // namespace abft
