#include "engine/tune/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "engine/common/error.h"
#include "engine/common/journal.h"
#include "engine/common/text.h"
#include "engine/common/workers.h"
#include "engine/results/report.h"
#include "engine/tune/distortion.h"
#include "engine/tune/probe.h"
#include "engine/tune/study_file.h"

namespace abft {
namespace {

constexpr Index kFirstLook = 128;       // Samples.
constexpr double kLeastAllowed = 1e-3;  // The search needs some drop to aim at.
constexpr int kMostChecks = 5;

// Forgets all that the tuner is about to set, so that applying a trial does not make a new study of it.
Config untuned(Config config, const Goal& goal) {
  for (const Field field : kTunedFields) config = config.with_all(field, get({}, field));
  for (const auto& [layer, own] : std::map(config.layers)) {
    if (goal.may_leave_unchecked && config.settings_of(layer).method == Method::none)
      config.inherit(layer, Field::method);
  }
  return config;
}

class Tuning {
 public:
  Tuning(const Subject& subject, const TuningJob& job, const Monitor& monitor)
      : subject_(subject),
        job_(job),
        monitor_(monitor),
        names_(subject.info().layer_names()),
        split_(split_samples(subject.data->size, job.selection, job.goal)),
        header_(study_header(subject, job.config, split_, job.goal)),
        path_(job.study_path(Journal::tag_of(header_))),
        journal_(path_, header_),
        trials_(read_study(path_).trials),
        search_(subject, split_[0], options_for(Stage::search)),
        check_(subject, split_[1], options_for(Stage::check)) {}

  Tuned run() {
    // A larger budget makes the last run's checks and winner a thing of the past, but they stay in the file.
    journal_.append({{"budget", job_.goal.budget}});
    if (job_.on_trials) job_.on_trials(job_.config, trials_);
    const Goal& goal = job_.goal;
    allowed_ = goal.target_is_accuracy
                   ? check_.evaluate(without_faults(), monitor_).measures[Role::quality].value - goal.target
                   : goal.target;
    allowed_ = std::max(allowed_, kLeastAllowed);
    const Choices winner = choose_among(search());
    const bool has_margin = check(winner).meets_with_margin(goal);

    Evaluator held_out(subject_, split_[2], options_for(Stage::held_out));
    const Result result = held_out.evaluate(with_absolute_thresholds(config_for(Stage::held_out, winner)),
                                            monitor_.as("Measuring on held-out images"));
    record(trial_of(Stage::held_out, winner, result));
    return {path_, split_, trials_, result, has_margin, held_out.notes(result)};
  }

 private:
  Config without_faults() const { return job_.config.with_method(Method::none).with_all(Field::ber, "0"); }

  EvaluatorOptions options_for(Stage stage) const {
    EvaluatorOptions options = job_.options;
    options.keep_logits = stage == Stage::search;
    return options;
  }

  Config config_for(Stage stage, const Choices& choices) const {
    Config config = with_choices(job_.config, names_, choices);
    config.seed = seed_for(config.seed, stage, std::ranges::count(trials_, Stage::search, &Trial::stage));
    return config;
  }

  Config with_absolute_thresholds(Config config) {
    const std::vector<Calibration> calibrations = search_.calibrations(config, monitor_);
    for (std::size_t layer = 0; layer < names_.size(); ++layer) {
      const LayerSettings settings = config.settings_of(names_[layer]);
      if (!applies(Field::t1, settings)) continue;
      const double sigma = calibrations[layer].sigma;
      config.override_with(names_[layer], Field::t1, rounded_text(settings.t1.absolute(sigma), 4));
      config.override_with(names_[layer], Field::t2, rounded_text(settings.t2.absolute(sigma), 4));
    }
    return config;
  }

  static Trial trial_of(Stage stage, const Choices& choices, const Result& result) {
    return {.stage = stage,
            .choices = choices,
            .clean_accuracy = result.measures[Role::clean_quality].value,
            .accuracy = result.measures[Role::quality],
            .drop = result.measures[Role::drop],
            .overhead = result.overhead.value,
            .seen = {static_cast<double>(result.samples), overhead_of(result.cost, Part::recovery),
                     result.measures[Role::drop].value}};
  }

  // In rounds of doubling size, until the drop is surely over `hopeless`.
  Trial measure(Evaluator& evaluator, Stage stage, const Choices& choices, double hopeless,
                const Monitor& monitor) const {
    const Index all = evaluator.selection().samples.value_or(0);
    const std::vector<Request> request{{config_for(stage, choices)}};
    for (Index samples = kFirstLook;; samples *= 2) {
      const Result result = evaluator.advance(request, samples, monitor).front();
      Trial trial = trial_of(stage, choices, result);
      trial.cut_short = result.samples < all && !result.met_margin;
      if (!trial.cut_short || trial.drop.low > hopeless) return trial;
    }
  }

  void record(const Trial& trial) {
    journal_.append(to_json(trial));
    trials_.push_back(trial);
    if (job_.on_trials) job_.on_trials(job_.config, trials_);
  }

  Optimiser make_optimiser() {
    const ModelInfo& model = subject_.info();
    const std::vector<LayerProbe> probes = probe_layers(search_, job_.config, monitor_);
    std::vector<LayerForecast> forecasts(probes.size());
    std::atomic<Index> done = 0;
    parallel_for(std::ssize(probes), job_.options.threads_on_host(), [&](Index layer) {
      forecasts[layer] =
          forecast_layer(model.layers[layer], probes[layer], job_.config, model.multiply_adds());
      monitor_.report("Forecasting", ++done, probes.size());
    });
    return {std::move(forecasts), {allowed_, job_.goal.may_leave_unchecked, job_.config.seed}};
  }

  void add_distortion(Trial& trial, std::span<const float> clean) const {
    const std::span<const float> faulty = search_.logits_so_far(config_for(Stage::search, trial.choices));
    const std::size_t classes = subject_.info().classes.count;
    for (std::size_t start = 0; start < faulty.size(); start += classes) {
      const double distortion =
          distortion_of(logit_change(clean.subspan(start, classes), faulty.subspan(start, classes)));
      trial.seen.distortion += distortion / trial.seen.samples;
      trial.seen.distortion_squares += distortion * distortion / trial.seen.samples;
    }
  }

  // Returns the front, from the safest trial to the cheapest.
  std::vector<Choices> search() {
    Optimiser optimiser = make_optimiser();
    std::vector<Choices> tried;
    const auto tell = [&](const Trial& trial) {
      optimiser.tell(trial.choices, trial.seen);
      tried.push_back(trial.choices);
    };
    for (const Trial& trial : trials_) {
      if (trial.stage == Stage::search) tell(trial);
    }
    const Monitor quiet{monitor_.stop};
    Evaluator fault_free(subject_, {split_[0].skip, split_[0].samples}, options_for(Stage::search));
    fault_free.evaluate(without_faults(), quiet);
    const std::span<const float> kept = fault_free.logits_so_far(without_faults());
    const std::vector<float> clean(kept.begin(), kept.end());
    const auto resumed = std::ssize(tried);
    while (std::ssize(tried) < job_.goal.budget) {
      monitor_.report("Searching", tried.size() - resumed, job_.goal.budget - resumed);
      Trial trial = measure(search_, Stage::search, optimiser.ask(), 3 * allowed_, quiet);
      add_distortion(trial, clean);
      record(trial);
      tell(trial);
    }
    std::vector<Choices> front;
    for (const std::size_t trial : optimiser.front()) front.push_back(tried[trial]);
    return front;
  }

  Trial check(const Choices& choices) {
    if (const Trial* known = find_trial(trials_, Stage::check, choices)) return *known;
    record(measure(check_, Stage::check, choices, allowed_, {monitor_.stop}));
    return trials_.back();
  }

  // Bisects the front for the last trial that keeps a margin.
  Choices choose_among(const std::vector<Choices>& front) {
    Index safe = -1;
    Index unsafe = std::ssize(front);
    for (int step = 0; step < kMostChecks && unsafe - safe > 1; ++step) {
      monitor_.report("Checking the best trials", step, kMostChecks);
      const Index middle = (safe + unsafe) / 2;
      (check(front[middle]).meets_with_margin(job_.goal) ? safe : unsafe) = middle;
    }
    return front[std::max<Index>(safe, 0)];
  }

  const Subject& subject_;
  const TuningJob& job_;
  const Monitor& monitor_;
  std::vector<std::string> names_;
  Split split_;
  OrderedJson header_;
  Path path_;
  Journal journal_;
  std::vector<Trial> trials_;
  Evaluator search_;
  Evaluator check_;
  double allowed_ = 0;  // Drop.
};

}  // namespace

Tuned tune(const Subject& subject, TuningJob job, const Monitor& monitor) {
  job.config = untuned(job.config, job.goal);
  const std::vector<std::string> names = subject.info().layer_names();
  const auto has_settings = [&](const std::string& name) {
    const Method method = job.config.settings_of(name).method;
    return is_tunable(method) || (job.goal.may_leave_unchecked && method != Method::none);
  };
  if (std::ranges::none_of(names, has_settings)) {
    std::vector<std::string_view> tunable;
    for (const Method method : kMethods) {
      if (is_tunable(method)) tunable.push_back(info_of(method).name);
    }
    throw InputError(
        fmt::format("The method has nothing to tune. Choose one of {}.", fmt::join(tunable, ", ")));
  }
  check_faults(job.config, subject.info());
  return Tuning(subject, job, monitor).run();
}

std::string verdict_of(std::span<const Trial> trials, const Goal& goal) {
  const Trial& last = trials.back();
  const Trial* checked = find_trial(trials, Stage::check, last.choices);
  const bool has_margin = checked && checked->meets_with_margin(goal);
  const std::string fallback =
      has_margin ? "" : " No setting had a margin in tuning, so this is the most accurate one.";
  if (last.meets_with_margin(goal))
    return fmt::format("The target, {}, is met on the held-out images.{}", goal.text(), fallback);
  if (last.meets(goal)) {
    const bool accuracy = goal.target_is_accuracy;
    return fmt::format(
        "The target, {}, is not confirmed: the held-out figure is {}, but its 95% interval reaches {}.{} "
        "More "
        "images would narrow the interval.",
        goal.text(), percent_text(accuracy ? last.accuracy.value : last.drop.value),
        percent_text(accuracy ? last.accuracy.low : last.drop.high), fallback);
  }
  if (has_margin) {
    return fmt::format(
        "The target, {}, was met with a margin in tuning, but is missed on the held-out images. "
        "Tune again on more images, or for a stricter target.",
        goal.text());
  }
  return fmt::format("No setting meets the target, {}{}. This is the closest.", goal.text(),
                     goal.slack(last.clean_accuracy, 0) < 0
                         ? ", as even without faults the model gets " + percent_text(last.clean_accuracy)
                         : "");
}

}  // namespace abft
