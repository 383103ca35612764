#include "engine/tune/tuning.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/workers.h"
#include "engine/measures/charges.h"
#include "engine/tune/account.h"
#include "engine/tune/probe.h"
#include "engine/tune/trial_runner.h"

namespace abft {
namespace {

constexpr int kMostChecks = 6;              // Of one ladder.
constexpr double kLikelyToPass = 0.7;       // Distortion, as a share of the allowed loss.
constexpr double kNegligibleSaving = 0.02;  // Of the overhead. No safety is given up for less.
constexpr double kSmallestStep = 0.04;      // Of the overhead. No check is made for less.
constexpr int kMostStepsBack = 3;
constexpr double kNoticeablySafer = 0.85;              // As a share of the distortion.
constexpr std::array kRoomOfReserves{0.2, 0.2, 0.45};  // In their checks, as shares of the allowed loss.
constexpr double kShareForRareLosses = 0.5;            // Of the allowed loss.
constexpr int kTrialsPerRivalTrial = 4;
constexpr double kMostSdcsPerDistortion = 4;

class Tuning {
 public:
  Tuning(const Subject& subject, const TuningJob& job, const Monitor& monitor)
      : subject_(subject), job_(job), goal_(job.goal), monitor_(monitor), runner_(subject, job, monitor) {}

  Tuned run() {
    std::vector<LayerForecast> forecasts = forecast();
    const std::optional<Choices> uniform = best_uniform(forecasts);
    if (goal_.pins.frees_methods()) tune_rival(forecasts);
    const Optimiser optimiser = search(Stage::search, std::move(forecasts), goal_.budget, uniform);
    Ladder ladder = optimiser.front();
    if (uniform) add_checked(ladder, *uniform, optimiser);
    ladder = in_order_of_risk(std::move(ladder));
    std::size_t winner =
        is_within_budget() ? safest_within_budget(ladder, uniform) : cheapest_on_target(ladder, uniform);
    if (!is_within_budget()) winner = add_uniform_reserves(ladder, winner, optimiser);

    monitor_.report("Measuring on held-out samples");
    Result result = runner_.hold_out(ladder[winner].choices);
    for (const double room : kRoomOfReserves) {
      if (!has_margin(ladder[winner]) || runner_.trials().back().meets_with_margin(goal_)) break;
      std::optional<std::size_t> reserve = reserve_for(ladder, winner, uniform, room, kNoticeablySafer);
      // Distortions far below one lost sample in a trial all look alike.
      if (!reserve) reserve = reserve_for(ladder, winner, uniform, room, 1);
      if (!reserve) break;
      winner = *reserve;
      result = runner_.hold_out(ladder[winner].choices);
    }
    // With no safer setting left, only more trials can settle it.
    const Trial last = runner_.trials().back();
    if (has_margin(ladder[winner]) && last.meets(goal_) && !last.meets_with_margin(goal_) &&
        !result.met_margin && result.trials == job_.selection.trials)
      result = runner_.hold_out_longer(ladder[winner].choices, result);
    Split split = runner_.split();
    split.held_out.trials = result.trials;
    return {runner_.study(),
            split,
            runner_.trials(),
            result,
            has_margin(ladder[winner]),
            Evaluator(subject_, split.held_out).notes(result)};
  }

 private:
  bool is_within_budget() const { return goal_.limit == Limit::overhead; }
  // Within one method, settings that cost nearly the same here may differ widely at lower BERs. The cheapest
  // here is then the cheapest there too, so any saving counts.
  double worth_saving(double share) const { return goal_.pins.frees_methods() ? share : 0; }
  bool has_margin(const Rung& rung) { return runner_.passes(Stage::check, rung.choices); }

  std::vector<LayerForecast> forecast() {
    const ModelInfo& model = subject_.info();
    const std::vector<LayerProbe> probes = probe_layers(runner_.search_evaluator(), job_.config, monitor_);
    std::vector<LayerForecast> forecasts(probes.size());
    const double whole_cost = unprotected_cost(job_.config, model);
    std::atomic<Index> done = 0;
    parallel_for(std::ssize(probes), job_.options.threads_on_host(), [&](Index layer) {
      forecasts[layer] =
          forecast_layer(model.layers[layer], probes[layer], job_.config, whole_cost, goal_.pins);
      monitor_.report("Forecasting", ++done, probes.size());
    });
    if (goal_.limit == Limit::perplexity_rise)
      rule_out_rare_losses(forecasts.back(), kShareForRareLosses * runner_.allowed_loss());
    return forecasts;
  }

  // The rungs that are expected to meet the target come first.
  bool seems_on_target(const Rung& rung) const {
    return is_within_budget() ? rung.overhead <= goal_.target
                              : rung.distortion <= kLikelyToPass * runner_.allowed_loss();
  }
  Ladder in_order_of_risk(Ladder ladder) const {
    if (is_within_budget()) std::ranges::reverse(ladder);
    return ladder;
  }

  // The last rung that passes, or `safe` if none after that does. It starts where the forecast expects the
  // end, and takes longer steps until it has passed it.
  Index climb(const Ladder& ladder, Stage stage, Index safe = -1) {
    Index unsafe = std::ssize(ladder);
    Index next = std::ranges::count_if(ladder, [&](const Rung& rung) { return seems_on_target(rung); }) - 1;
    for (int check = 0; check < kMostChecks && unsafe - safe > 1; ++check) {
      Index least = safe + 1;
      while (safe >= 0 && least < unsafe &&
             std::abs(ladder[least].overhead / ladder[safe].overhead - 1) < worth_saving(kSmallestStep))
        ++least;
      if (least == unsafe) break;
      next = std::clamp(next, least, unsafe - 1);
      monitor_.check();
      const bool passes = runner_.passes(stage, ladder[next].choices);
      (passes ? safe : unsafe) = next;
      const Index step = std::min(Index{1} << check, (unsafe - safe) / 2);
      next += passes ? step : -step;
    }
    return safe;
  }

  // Methods go in the order of their promise, so that most can be ruled out by their forecast overhead alone.
  std::optional<Choices> best_uniform(std::span<const LayerForecast> forecasts) {
    std::vector<Ladder> ladders = uniform_ladders(forecasts);
    std::ranges::stable_sort(ladders, {}, [&](const Ladder& ladder) {
      const auto promise = [&](const Rung& rung) {
        return seems_on_target(rung) ? rung.overhead : 1e3 + rung.distortion;
      };
      return promise(std::ranges::min(ladder, {}, promise));
    });
    std::optional<Trial> best;
    for (Ladder& ladder : ladders) {
      monitor_.report("Trying uniform settings", &ladder - ladders.data(), ladders.size());
      std::erase_if(ladder, [&](const Rung& rung) {
        return is_within_budget() ? rung.overhead > (1 + 5 * kNegligibleSaving) * goal_.target
                                  : best && rung.overhead >= (1 - kNegligibleSaving) * best->overhead.value;
      });
      ladder = in_order_of_risk(std::move(ladder));
      const Index found = climb(ladder, Stage::uniform);
      const Trial* trial = found < 0 ? nullptr : check_of(runner_.trials(), ladder[found].choices);
      if (trial && (!best || trial->beats(*best, goal_))) best = *trial;
    }
    return best ? std::optional(best->choices) : std::nullopt;
  }

  Optimiser search(Stage stage, std::vector<LayerForecast> forecasts, int budget,
                   const std::optional<Choices>& start) {
    Optimiser::Settings settings{runner_.allowed_loss(), job_.config.seed};
    if (goal_.limit == Limit::sdc_rate) settings.most_loss_per_distortion = kMostSdcsPerDistortion;
    if (is_within_budget()) settings.most_overhead = goal_.target;
    // The whole array waits while one of its elements recomputes an output.
    if (const Hardware& hardware = job_.config.hardware; hardware.minimised == CostKind::cycles)
      settings.dearness = hardware.array.rows * hardware.array.columns;
    Optimiser optimiser(std::move(forecasts), settings);
    int resumed = 0;
    for (const Trial& trial : runner_.trials()) {
      if (trial.stage != stage) continue;
      optimiser.tell(trial.choices, trial.seen);
      ++resumed;
    }
    for (int done = resumed; done < budget; ++done) {
      monitor_.report(stage == Stage::search ? "Searching" : "Tuning the paper's method", done - resumed,
                      budget - resumed);
      const Trial trial = runner_.search(stage, done == 0 && start ? *start : optimiser.ask());
      optimiser.tell(trial.choices, trial.seen);
    }
    return optimiser;
  }

  void tune_rival(std::vector<LayerForecast> forecasts) {
    const auto page = std::ranges::find(menu::pages(), kRival, &menu::Page::method);
    for (LayerForecast& forecast : forecasts) {
      const auto on_page = std::span(forecast).subspan(page->first, page->size);
      if (std::ranges::none_of(on_page, &Outlook::open)) continue;  // Its method is pinned.
      for (Outlook& outlook : forecast)
        outlook.open &= &outlook >= on_page.data() && &outlook <= &on_page.back();
    }
    const Optimiser optimiser =
        search(Stage::rival_search, std::move(forecasts), divide_up(goal_.budget, kTrialsPerRivalTrial), {});
    climb(in_order_of_risk(optimiser.front()), Stage::rival_check);
  }

  // In the place of its measured overhead.
  void add_checked(Ladder& ladder, const Choices& choices, const Optimiser& optimiser) const {
    std::erase_if(ladder, [&](const Rung& rung) { return rung.choices == choices; });
    ladder.push_back({choices, check_of(runner_.trials(), choices)->overhead.value,
                      optimiser.distortion_believed_of(choices)});
    std::ranges::stable_sort(ladder, std::greater(), &Rung::overhead);
  }

  // Above the winner, the front may have nothing short of a second run of some layer. Stricter uniform
  // settings that have passed fill that gap. Returns the winner's new place.
  std::size_t add_uniform_reserves(Ladder& ladder, std::size_t winner, const Optimiser& optimiser) const {
    const Rung chosen = ladder[winner];
    for (const Trial& trial : runner_.trials()) {
      if (trial.stage == Stage::uniform && trial.meets_with_margin(goal_) &&
          trial.overhead.value > chosen.overhead)
        add_checked(ladder, trial.choices, optimiser);
    }
    return std::ranges::find(ladder, chosen.choices, &Rung::choices) - ladder.begin();
  }

  // The last rung that passes. It is the uniform setting, unless a later one proves better than that.
  Index climb_from(const std::optional<Choices>& uniform, const Ladder& ladder) {
    monitor_.report("Checking the best trials");
    const Index start = uniform ? std::ranges::find(ladder, *uniform, &Rung::choices) - ladder.begin() : -1;
    const Index found = climb(ladder, Stage::check, start);
    const std::vector<Trial>& trials = runner_.trials();
    return uniform && check_of(trials, *uniform)->beats(*check_of(trials, ladder[found].choices), goal_)
               ? start
               : found;
  }

  std::size_t safest_within_budget(const Ladder& ladder, const std::optional<Choices>& uniform) {
    return std::max<Index>(climb_from(uniform, ladder), 0);
  }

  std::size_t cheapest_on_target(const Ladder& ladder, const std::optional<Choices>& uniform) {
    const Index found = climb_from(uniform, ladder);
    if (found < 0) return std::ranges::min_element(ladder, {}, &Rung::distortion) - ladder.begin();
    const auto as_cheap = std::span(ladder).first(found + 1);
    Index winner =
        std::ranges::min_element(
            as_cheap, {},
            [&](const Rung& rung) {
              return std::pair(rung.overhead > (1 + worth_saving(kNegligibleSaving)) * ladder[found].overhead,
                               rung.distortion);
            }) -
        as_cheap.begin();
    if (ladder[winner].distortion > kNoticeablySafer * ladder[found].distortion ||
        !has_margin(ladder[winner]))
      winner = found;
    for (Index rung = winner; rung >= std::max<Index>(winner - kMostStepsBack, 0); --rung) {
      if (has_margin(ladder[rung]) && runner_.holds_at_other_bers(ladder[rung].choices)) return rung;
    }
    return winner;
  }

  // What takes the place of a winner that the held-out samples do not confirm: the next rung that has room to
  // spare in its check, or is the uniform setting.
  std::optional<std::size_t> reserve_for(const Ladder& ladder, std::size_t winner,
                                         const std::optional<Choices>& uniform, double least_room,
                                         double most_share) {
    for (std::size_t place = winner; place-- > 0;) {
      const Rung& rung = ladder[place];
      const double share = rung.distortion / ladder[winner].distortion;
      const bool suffices = is_within_budget() || rung.choices == uniform;
      if ((!suffices && share > most_share) || !has_margin(rung)) continue;
      const double room = check_of(runner_.trials(), rung.choices)->slack(goal_).low;
      if (!suffices && room < least_room * runner_.allowed_loss()) continue;
      if (is_within_budget() || runner_.holds_at_other_bers(rung.choices)) return place;
    }
    return std::nullopt;
  }

  const Subject& subject_;
  const TuningJob& job_;
  const Goal& goal_;
  const Monitor& monitor_;
  TrialRunner runner_;
};

}  // namespace

Tuned tune(const Subject& subject, TuningJob job, const Monitor& monitor) {
  job.goal.limit = limit_for(subject.task->info(), job.goal.limit);
  job.config = untuned(job.config, job.goal.pins);
  const std::vector<std::string> names = subject.info().layer_names();
  const auto has_settings = [&](const std::string& name) {
    const Method method = job.config.settings_of(name).method;
    return is_tunable(method) || (job.goal.pins.may_leave_unchecked && method != Method::none);
  };
  if (std::ranges::none_of(names, has_settings)) {
    std::vector<std::string_view> tunable;
    for (const Method method : kMethods) {
      if (is_tunable(method)) tunable.push_back(info_of(method).name);
    }
    throw InputError(
        fmt::format("The method has nothing to tune. Leave it to the tuner, or choose one of {}.",
                    fmt::join(tunable, ", ")));
  }
  check_faults(job.config, subject.info());
  return Tuning(subject, job, monitor).run();
}

}  // namespace abft
