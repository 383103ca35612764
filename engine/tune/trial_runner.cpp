#include "engine/tune/trial_runner.h"

#include "engine/common/text.h"
#include "engine/measures/charges.h"
#include "engine/tune/distortion.h"
#include "engine/tune/study_file.h"

namespace abft {
namespace {

constexpr Index kFirstLook = 128;     // Samples.
constexpr Index kFewestToDecide = 8;  // Fewer say too little of their own spread.
constexpr double kLeastDrop = 1e-3;   // The search needs some drop to aim at.
constexpr double kHopelessLoss = 3;   // Times the allowed one.
constexpr int kTrialsWhereClose = 4;  // Times as many.

// Those narrow an interval by less than their root, as the samples stay the same.
constexpr double kUsualNarrowing = 1.55;

// Haybittle and Peto's rule: an early look needs three standard errors, and so the last keeps its 1.96.
constexpr double kEarlyWidening = 3 / 1.96;

EvaluatorOptions keeping_logits(EvaluatorOptions options) {
  options.keep_logits = true;
  return options;
}

EvaluatorOptions measuring_divergence(EvaluatorOptions options) {
  options.measures_divergence = true;
  return options;
}

Result with_more_trials(Evaluator& evaluator, const Result& earlier, const Monitor& monitor) {
  const int run_now = earlier.chance_of_fault > 0
                          ? trials_with_faults(earlier.trials) * kInferencesPerRareFault
                          : earlier.trials;
  const std::vector<Request> request{
      {.config = earlier.config, .trials = std::min(kTrialsWhereClose * run_now, Selection::kMostTrials)}};
  return evaluator.advance(request, evaluator.selection().samples.value_or(0), monitor).front();
}

}  // namespace

TrialRunner::TrialRunner(const Subject& subject, const TuningJob& job, const Monitor& monitor)
    : subject_(subject),
      job_(job),
      monitor_{monitor.stop},
      names_(subject.info().layer_names()),
      split_(split_samples(subject.data->size, job.selection, job.goal, usual_trial_samples(*subject.task))),
      header_(study_header(subject, job.config, split_, job.goal)),
      path_(job.study_path(Journal::tag_of(header_))),
      journal_(path_, header_),
      trials_(read_study(path_).trials),
      search_(subject, split_.search, keeping_logits(job.options)),
      check_(subject, split_.check, job.options),
      held_out_(subject, split_.held_out, measuring_divergence(job.options)) {
  // A larger budget makes the last run's checks and winner a thing of the past, but they stay in the file.
  journal_.append({{"budget", job.goal.budget}});
  if (job.on_trials) job.on_trials(job.config, trials_);

  const Config without_faults = job.config.unharmed();
  Evaluator fault_free(subject, {split_.search.skip, split_.search.samples}, keeping_logits(job.options));
  fault_free.evaluate(without_faults, monitor);
  const std::span<const float> logits = fault_free.logits_so_far(without_faults);
  clean_logits_.assign(logits.begin(), logits.end());

  const Goal& goal = job.goal;
  allowed_loss_ = goal.limit == Limit::overhead ? Goal().target : goal.target;
  if (goal.limit == Limit::accuracy)
    allowed_loss_ = check_.evaluate(without_faults, monitor).measures[Role::quality].value - goal.target;
  allowed_loss_ = std::max(allowed_loss_, goal.limit == Limit::sdc_rate ? 1e-30 : kLeastDrop);
}

Index TrialRunner::first_look() const { return subject_.task->samples_worth(kFirstLook, 2); }

Config TrialRunner::config_for(Stage stage, const Choices& choices) const {
  Config config = with_choices(job_.config, names_, choices, job_.goal.pins);
  config.seed = seed_for(config.seed, stage, std::ranges::count(trials_, stage, &Trial::stage));
  return config;
}

Config TrialRunner::with_absolute_thresholds(Config config) {
  const std::vector<Calibration> calibrations = search_.calibrations(config, monitor_);
  for (std::size_t layer = 0; layer < names_.size(); ++layer) {
    const LayerSettings settings = config.settings_of(names_[layer]);
    if (!applies(Field::t1, settings)) continue;
    for (const auto& [field, threshold] :
         {std::pair{Field::t1, settings.t1}, std::pair{Field::t2, settings.t2}}) {
      if (threshold.in_sigma)
        config.override_with(names_[layer], field,
                             rounded_text(threshold.absolute(calibrations[layer].sigma), 4));
    }
  }
  return config;
}

Trial TrialRunner::trial_of(Stage stage, const Choices& choices, const Result& result) const {
  const Selection& all = is_search(stage)           ? split_.search
                         : stage == Stage::held_out ? split_.held_out
                                                    : split_.check;
  const Measures& measures = result.measures;
  const Charge charge = charge_of(result, subject_.info(), result.config.hardware.minimised);
  return {.stage = stage,
          .choices = choices,
          .cut_short = result.samples < all.samples && !result.met_margin,
          .trials = result.trials,
          .clean_accuracy = measures.named("clean_accuracy")->value,
          .accuracy = *measures.named("accuracy"),
          .drop = measures[Role::drop],
          .sdc_rate = measures[Role::sdc_rate],
          .overhead = minimised_overhead(result, subject_.info()),
          .seen = {.samples = static_cast<double>(result.samples),
                   .recovery = charge.share(charge.recovery),
                   .loss = std::min(
                       measures[job_.goal.limit == Limit::sdc_rate ? Role::sdc_rate : Role::drop].value, 1.0),
                   .share_sampled = result.chance_of_fault > 0 ? result.chance_of_fault : 1},
          .perplexity =
              measures.task->has_perplexity() ? std::optional(measures[Role::quality].value) : std::nullopt};
}

void TrialRunner::record(const Trial& trial) {
  journal_.append(to_json(trial));
  trials_.push_back(trial);
  if (job_.on_trials) job_.on_trials(job_.config, trials_);
}

void TrialRunner::add_distortion(Trial& trial, const Config& config) const {
  const std::span<const float> clean = clean_logits_;
  const std::span<const float> faulty = search_.logits_so_far(config);
  const std::size_t width = clean.size() / split_.search.samples.value_or(1);
  for (std::size_t start = 0; start < faulty.size(); start += width) {
    const double distortion = distortion_of(
        subject_.task->change_between(clean.subspan(start, width), faulty.subspan(start, width)));
    trial.seen.distortion += distortion / trial.seen.inferences();
    trial.seen.distortion_squares += distortion * distortion / trial.seen.inferences();
  }
}

Trial TrialRunner::search(Stage stage, const Choices& choices) {
  const std::vector<Request> request{{config_for(stage, choices)}};
  const Limit limit = job_.goal.limit;
  for (Index samples = first_look();; samples *= 2) {
    Trial trial = trial_of(stage, choices, search_.advance(request, samples, monitor_).front());
    const bool is_hopeless =
        limit != Limit::overhead &&
        (trial.seen.loss >= 1 ||
         trial.figure(limit == Limit::sdc_rate ? limit : Limit::drop).low > kHopelessLoss * allowed_loss_);
    if (trial.cut_short && !is_hopeless) continue;
    add_distortion(trial, request.front().config);
    record(trial);
    return trial;
  }
}

// The samples double until the figure is surely on one side of the target. Where they run out with the figure
// on target but its interval not, each sample gets more trials, if that may be enough.
Result TrialRunner::measure_until_decided(Evaluator& evaluator, const Config& config, const Goal& goal,
                                          bool needs_margin) const {
  const bool may_end_early = &evaluator != &held_out_;
  const Index all = evaluator.selection().samples.value_or(0);
  for (Index samples = may_end_early ? std::max(first_look(), kFewestToDecide) : all;; samples *= 2) {
    Result result = evaluator.advance(std::vector<Request>{{config}}, samples, monitor_).front();
    const Estimate slack = trial_of(Stage::check, {}, result).slack(goal);
    const double doubt = slack.value - slack.low;
    if (result.samples < all && !result.met_margin) {
      // Faults that seem to have helped have only been lucky.
      const double room =
          slack.value +
          (goal.limit == Limit::sdc_rate ? 0 : std::min(result.measures[Role::drop].value, 0.0));
      // Settings within a budget are told apart by their drops, which takes all samples.
      const bool is_safe =
          goal.limit != Limit::overhead && room >= (needs_margin ? kEarlyWidening : 1) * doubt;
      // The margin that it would need in the end is already out of its reach.
      const double last_doubt =
          needs_margin ? doubt / kUsualNarrowing *
                             std::sqrt(static_cast<double>(result.samples) / static_cast<double>(all))
                       : 0;
      // One ruined window widens the interval of a perplexity beyond use, but the rest cannot make up for it.
      const bool is_ruined =
          goal.limit != Limit::overhead && goal.limit != Limit::sdc_rate &&
          result.measures.task->has_perplexity() &&
          std::log1p(result.measures[Role::drop].value) * static_cast<double>(result.samples) >
              2 * goal.target * static_cast<double>(all);
      if (is_safe || is_ruined || slack.high < last_doubt) return result;
      continue;
    }
    const double narrowing = result.measures[Role::sdc_rate].value > 0 ? kUsualNarrowing : kTrialsWhereClose;
    if (!needs_margin || slack.low >= 0 || slack.value < doubt / narrowing || result.met_margin)
      return result;
    return with_more_trials(evaluator, result, monitor_);
  }
}

bool TrialRunner::passes(Stage stage, const Choices& choices) {
  if (!check_of(trials_, choices))
    record(
        trial_of(stage, choices, measure_until_decided(check_, config_for(stage, choices), job_.goal, true)));
  return check_of(trials_, choices)->meets_with_margin(job_.goal);
}

bool TrialRunner::holds_at(const Choices& choices, double ber_factor, double loss_factor) {
  const Goal goal{allowed_loss_ * loss_factor,
                  job_.goal.limit == Limit::sdc_rate ? Limit::sdc_rate : Limit::drop};
  const auto known = std::ranges::find_if(trials_, [&](const Trial& trial) {
    return trial.ber_factor == ber_factor && trial.choices == choices;
  });
  if (known != trials_.end()) return known->meets(goal);
  const Config config = config_for(Stage::other_ber, choices);
  const double ber =
      std::min(ber_factor * config.highest_ber(names_), 0.99 * highest_possible_ber(config, subject_.info()));
  Trial trial = trial_of(Stage::other_ber, choices,
                         measure_until_decided(check_, config.with_highest_ber(ber, names_), goal, false));
  trial.ber_factor = ber_factor;
  record(trial);
  return trial.meets(goal);
}

bool TrialRunner::holds_at_other_bers(const Choices& choices) {
  return holds_at(choices, 2, kGentleFailure) && holds_at(choices, 0.3, 1) && holds_at(choices, 0.03, 1);
}

Result TrialRunner::hold_out(const Choices& choices) {
  Result result = measure_until_decided(
      held_out_, with_absolute_thresholds(config_for(Stage::held_out, choices)), job_.goal, true);
  record(trial_of(Stage::held_out, choices, result));
  return result;
}

Result TrialRunner::hold_out_longer(const Choices& choices, const Result& earlier) {
  Result result = with_more_trials(held_out_, earlier, monitor_);
  record(trial_of(Stage::held_out, choices, result));
  return result;
}

}  // namespace abft
