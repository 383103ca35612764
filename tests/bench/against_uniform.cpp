// Compares the tuner with the cheapest uniform setting of a grid, which owes nothing to the tuner's forecast.
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "commands/options.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/results/report.h"
#include "engine/tune/account.h"
#include "engine/tune/trial_runner.h"

namespace abft {
namespace {

constexpr Index kSamplesForOverhead = 16;
constexpr std::uint64_t kFreshSeed = 77;

std::vector<Choice> grid() {
  std::vector<Choice> all{{.checked = false},
                          {.checked = false, .method = Method::dmr},
                          {.checked = false, .method = Method::tmr}};
  for (const double range : std::span(menu::kRanges).subspan(1)) {
    for (const Uncorrectable action : {Uncorrectable::zero, Uncorrectable::clamp, Uncorrectable::recompute})
      all.push_back({0, 0, 0, false, range, Method::range, action});
  }
  for (const double threshold : {0.5, 1.0, 2.0, 4.0, 8.0, 16.0}) {
    for (const int block : {8, 16, 32}) {
      for (const double range : {0.5, 0.6, 0.8}) all.push_back({threshold, threshold, block, true, range});
      for (const Method method : {Method::block_approx, Method::weighted})
        all.push_back({threshold, threshold, block, true, 0, method});
    }
  }
  return all;
}

// It has to pass all that the tuner's winner does.
std::optional<Config> best_uniform(const Subject& subject, TuningJob job) {
  job.config = untuned(job.config, job.goal.pins);
  const std::vector<std::string> names = subject.info().layer_names();
  const Monitor monitor;
  TrialRunner runner(subject, job, monitor);
  Evaluator few(subject, {.samples = kSamplesForOverhead});
  const std::vector<Choice> settings = grid();
  std::vector<Request> requests;
  requests.reserve(settings.size());
  for (const Choice& choice : settings)
    requests.push_back({with_choices(job.config, names, Choices(names.size(), choice), job.goal.pins)});
  std::multimap<double, Choices> by_overhead;
  for (std::size_t index = 0; const Result& result : few.advance(requests, kSamplesForOverhead))
    by_overhead.emplace(result.overhead.value, Choices(names.size(), settings[index++]));
  for (const auto& [overhead, choices] : by_overhead) {
    if (!runner.passes(Stage::uniform, choices) || !runner.holds_at_other_bers(choices)) continue;
    Config config = runner.hold_out(choices).config;
    if (runner.trials().back().meets_with_margin(job.goal)) return config;
  }
  return std::nullopt;
}

void compare(const Options& options) {
  const Setup setup = options.setup();
  const Subject subject = setup.open({});
  const ModelInfo& model = subject.info();
  const Path study = std::filesystem::temp_directory_path() / fmt::format("abft-{}.study", getpid());
  const TuningJob job{
      setup.config, setup.selection, {.pins = {{}}}, {setup.threads}, [&](auto&&) -> const Path& {
        return study;
      }};
  const Stopwatch watch;
  const Tuned tuned = tune(subject, job);
  const Config untuned_config = untuned(job.config, job.goal.pins);
  fmt::print("{} Tuning took {:.0f} s.\n{}\n", verdict_of(tuned.trials, job.goal), watch.seconds(),
             fmt::join(account_of(tuned.trials, job.goal, untuned_config, model.layer_names()), "\n"));
  std::filesystem::remove(study);

  Evaluator held_out(subject, split_samples(subject.data->size, job.selection, job.goal).held_out);
  const auto print = [&](const std::string& name, Config config) {
    config.seed = kFreshSeed;
    const Result result = held_out.evaluate(config);
    const Estimate& drop = result.measures[Role::drop];
    fmt::print("{}, with fresh faults: overhead {}, drop {} ({})\n", name,
               percent_text(result.overhead.value, 3), percent_text(drop.value),
               interval_text(drop.low, drop.high));
    std::fflush(stdout);
  };
  print("Tuned", tuned.result.config);
  if (const std::optional<Config> uniform = best_uniform(subject, job)) {
    print("The grid's best, " + protection_text(uniform->settings_of(model.layers.front().name)), *uniform);
  } else {
    fmt::print("No setting of the grid meets the target.\n");
  }
  std::filesystem::remove(study);
}

}  // namespace
}  // namespace abft

int main(int argc, char** argv) try {
  CLI::App app("Compares the tuner with the best uniform setting.", "against_uniform");
  abft::Options options;
  options.add_fault_options(app);
  options.add_setting(app, abft::Field::ber);
  options.add(app, "images", "N", "In each trial of the search (default 500)");
  return abft::run_program(app, argc, argv, [&] {
    abft::compare(options);
    return 0;
  });
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
