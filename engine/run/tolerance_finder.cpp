#include "engine/run/tolerance_finder.h"

#include <algorithm>
#include <numeric>

#include "engine/common/error.h"
#include "engine/common/workers.h"
#include "engine/model/token_summary.h"
#include "engine/run/curves.h"
#include "engine/tasks/reordered_task.h"

namespace abft {
namespace {

constexpr double kCloseShare = 0.2;
constexpr Index kSamplesForTheLimit = 256;
constexpr int kMostSearchesAtOnce = 4;

// Puts the lead after the task's own answer.
class LeadReader final : public LogitReader {
 public:
  explicit LeadReader(const Task& task) : task_(task) {}

  int answer_size() const override { return task_.answer_size() + 1; }
  void read(Index sample, std::span<const float> logits, std::span<int> answer) const override {
    task_.read(sample, logits, answer.first(answer.size() - 1));
    answer.back() = std::bit_cast<int>(task_.lead_in(logits));
  }

 private:
  const Task& task_;
};

}  // namespace

ToleranceFinder::ToleranceFinder(const Subject& subject, const Selection& selection,
                                 const EvaluatorOptions& options)
    : whole_(subject, selection, options),
      options_(options),
      order_(std::make_shared<std::vector<Index>>(whole_.selection().skip +
                                                  whole_.selection().samples.value_or(0))),
      sorted_(subject) {
  options_.keep_losses = true;
  sorted_.task = reordered(subject.task, order_);
}

void ToleranceFinder::add_leads_of(const Portion& block, const Monitor& monitor) {
  const Subject& subject = whole_.subject();
  if (!subject.task->has_close_calls()) return leads_.resize(leads_.size() + block.samples);
  const LeadReader reader(*subject.task);
  BatchRunner runner(subject, whole_.selection().skip + block.first_sample, block.samples, {.inputs = 0}, 1);
  std::vector<std::vector<int>> batches(runner.batches());
  parallel_for(runner.batches(), whole_.threads(), [&](Index batch) {
    Pass pass = runner.start(batch, monitor);
    pass.reader = &reader;
    batches[batch] = subject.model->run(pass).answers;
    runner.release(batch);
  });
  for (const std::vector<int>& rows : batches) {
    for (auto row = rows.begin(); row != rows.end(); row += reader.answer_size()) {
      answers_.insert(answers_.end(), row, row + reader.answer_size() - 1);
      leads_.push_back(std::bit_cast<float>(row[reader.answer_size() - 1]));
    }
  }
}

Index ToleranceFinder::close_calls_in(const Portion& block, const Monitor& monitor) {
  if (close_calls_.contains(block.first_sample)) return close_calls_[block.first_sample];
  // One limit holds for all blocks, so that a group is the same kind of sample throughout.
  const Index known = std::ssize(leads_);
  const Index for_limit = std::min(kSamplesForTheLimit, whole_.selection().samples.value_or(0));
  const Index end = std::max(block.first_sample + block.samples, for_limit);
  if (end > known) add_leads_of({known, end - known}, monitor);
  std::vector<float> first(leads_.begin(), leads_.begin() + for_limit);
  const auto limit = first.begin() + static_cast<Index>(kCloseShare * static_cast<double>(for_limit));
  std::ranges::nth_element(first, limit);

  const Index skip = whole_.selection().skip;
  const std::span samples = std::span(*order_).subspan(skip + block.first_sample, block.samples);
  std::iota(samples.begin(), samples.end(), skip + block.first_sample);
  const auto clear =
      std::ranges::stable_partition(samples, [&](Index sample) { return leads_[sample - skip] < *limit; });
  return close_calls_[block.first_sample] = clear.begin() - samples.begin();
}

ToleranceFinder::Group* ToleranceFinder::group_of(const Portion& portion, const Monitor& monitor) {
  const std::scoped_lock lock(mutex_);
  const Index close = close_calls_in(portion, monitor);
  const Selection& all = whole_.selection();
  const Index first = all.skip + portion.first_sample + (portion.closeness == Closeness::close ? 0 : close);
  const Index samples = portion.closeness == Closeness::close ? close : portion.samples - close;
  if (samples == 0) return nullptr;
  if (const auto known = groups_.find(first); known != groups_.end()) return &known->second;
  EvaluatorOptions options = options_;
  if (!answers_.empty()) {
    const Index size = sorted_.task->answer_size();
    auto own = std::make_shared<std::vector<int>>();
    for (const Index sample : std::span(*order_).subspan(first, samples))
      std::copy_n(answers_.begin() + (sample - all.skip) * size, size, std::back_inserter(*own));
    options.fp32_answers = own;
  }
  options.memory.inputs = options.memory.inputs / all.samples.value_or(1) * samples;
  return &groups_.try_emplace(first, sorted_, Selection{first, samples, all.trials}, options).first->second;
}

PortionResult ToleranceFinder::measure(Config config, const Portion& portion, const Monitor& monitor) {
  Group* group = group_of(portion, monitor);
  if (!group) return {};
  const std::scoped_lock lock(group->mutex);
  Evaluator& evaluator = group->evaluator;
  constexpr std::uint64_t kSeedsBetweenRounds = 1'000'003;
  config.seed += portion.round * kSeedsBetweenRounds;
  const Result result = evaluator.evaluate(config, monitor);
  return {evaluator.losses(config), result.overhead, result.chance_of_fault > 0 ? result.chance_of_fault : 1};
}

Tolerated ToleranceFinder::search(const Config& config, double allowed_drop, const Monitor& monitor) {
  const ModelInfo& model = whole_.subject().info();
  const Task& task = *whole_.subject().task;
  const double flips = flips_per_ber(config, model);
  if (flips == 0) throw InputError("No layer has such bits at this site. Choose others.");
  const auto at = [&](double ber) { return config.with_highest_ber(ber, model.layer_names()); };
  // A sample without a flip is not lost to faults, so at the lowest BER the drop is a tenth of the allowed
  // one at most.
  return search_tolerance(
      {.measure = [&](double ber, const Portion& portion) { return measure(at(ber), portion, monitor); },
       .samples = whole_.selection().samples.value_or(0),
       .first_ber = 1 / flips,
       .lowest_ber = allowed_drop / 10 / flips / (model.predicts_tokens() ? TokenSummary::kWorstLoss : 1),
       .highest_ber = highest_possible_ber(config, model) * (1 - 1e-9),
       .smallest_block = task.samples_worth(DropPools::kUsualBlock, 4),
       .has_graded_losses = task.info().has_graded_scores()},
      mean_behind(task.info()[Role::drop], {allowed_drop}).value);
}

// One search's portions are often too small to keep all threads busy.
std::vector<Tolerated> ToleranceFinder::find(std::span<const Config> configs, double allowed_drop,
                                             const Monitor& monitor) {
  whole_.check_answers_fit();
  std::vector<Tolerated> found(configs.size());
  std::atomic<std::uint64_t> done = 0;
  const Monitor overall{monitor.stop,
                        [&](std::string_view /*task*/, std::uint64_t /*done*/, std::uint64_t /*total*/) {
                          monitor.report("Searching", done, configs.size());
                        }};
  parallel_for(std::ssize(configs), std::min(whole_.threads(), kMostSearchesAtOnce), [&](Index index) {
    found[index] = search(configs[index], allowed_drop, overall);
    ++done;
  });
  return found;
}

}  // namespace abft
