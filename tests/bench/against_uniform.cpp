// Finds the highest BER that some uniform setting of a grid tolerates, going up from --ber, and tunes there.
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "app/options.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/results/report.h"
#include "engine/run/exploration.h"
#include "engine/tune/tuning.h"

namespace abft {
namespace {

double recovery_of(const Result& result) { return overhead_of(result.cost, Part::recovery); }

// The cheapest setting whose drop is within the goal, by its value or by the top of its interval.
std::optional<Config> best_uniform(Evaluator& study, const Config& config, double Estimate::* drop) {
  constexpr Index kFirstLook = 128;
  std::vector<Request> grid;
  for (const double threshold : {0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0}) {
    for (const int block : {4, 8, 16, 32, 64}) {
      grid.push_back({config});
      LayerSettings& settings = grid.back().config.defaults;
      settings.t1 = settings.t2 = {threshold, true};
      settings.block = block;
    }
  }
  std::vector<Result> results = study.advance(grid, kFirstLook);
  std::ranges::sort(results, {}, recovery_of);
  for (Result& result : results) {
    while (result.measures[Role::drop].low <= Goal().target && result.samples < study.selection().samples)
      result = study.advance(std::vector<Request>{{result.config}}, 2 * result.samples).front();
    if (result.samples == study.selection().samples && result.measures[Role::drop].*drop <= Goal().target)
      return result.config;
  }
  return std::nullopt;
}

void print(const std::string& name, const Result& result, const Result& uniform) {
  fmt::print("{}: drop {} ({}), recovery {} ({:+.1f}%)\n", name,
             percent_text(result.measures[Role::drop].value),
             interval_text(result.measures[Role::drop].low, result.measures[Role::drop].high),
             percent_text(recovery_of(result), 3), 100 * (recovery_of(result) / recovery_of(uniform) - 1));
  std::fflush(stdout);
}

void compare(const Options& options) {
  const Setup setup = options.setup();
  const Subject subject = setup.open({});
  const Split split = split_samples(subject.data->size, {}, {});
  Evaluator check(subject, split[1]);

  Config config = setup.config;
  std::optional<Config> uniform;
  for (auto step = static_cast<int>(std::lround(2 * std::log10(config.defaults.ber)));; ++step) {
    config.defaults.ber = half_decade(step);
    const std::optional<Config> found = best_uniform(check, config, &Estimate::value);
    if (!found) break;
    uniform = found;
  }
  if (!uniform) throw InputError("--ber: is tolerated by no setting. Start lower.");
  config.defaults.ber = uniform->defaults.ber;
  fmt::print("{} in {} at BER {}, on the held-out images\n", setup.model.name,
             text_of(config.defaults.format), exact_text(config.defaults.ber));

  Evaluator held_out(subject, split[2]);
  const auto name_of = [](const Config& setting) {
    return fmt::format("T = {}, block {}", text_of(setting.defaults.t1), setting.defaults.block);
  };
  const Result baseline = held_out.evaluate(*uniform);
  print("Best uniform, " + name_of(*uniform), baseline, baseline);
  if (const std::optional<Config> careful = best_uniform(check, config, &Estimate::high))
    print("Best uniform with the tuner's margin, " + name_of(*careful), held_out.evaluate(*careful),
          baseline);
  Goal goal;
  options.read("budget", [&](const std::string& text) {
    goal.budget = static_cast<int>(parse_whole_number(text, 1, Goal::kMostBudget));
  });
  for (const std::uint64_t seed : options.list("seeds", "1", parse_seed)) {
    config.seed = seed;
    const Path study = std::filesystem::temp_directory_path() / fmt::format("abft-{}.study", getpid());
    const Tuned tuned =
        tune(subject,
             {.config = config, .goal = goal, .study_path = [&](auto&&) -> const Path& { return study; }});
    std::filesystem::remove(study);
    print(fmt::format("Tuned with seed {}{}", seed, tuned.has_margin ? "" : ", no margin"), tuned.result,
          baseline);
  }
}

}  // namespace
}  // namespace abft

int main(int argc, char** argv) try {
  CLI::App app("Compares the tuner with the best uniform setting.", "against_uniform");
  abft::Options options;
  options.add_fault_options(app);
  options.add_setting(app, abft::Field::ber);

  options.add(app, "budget", "N", "Trials of each search (default 60)");
  options.add(app, "seeds", "N,N,...", "Of the tuner's runs");
  return abft::run_program(app, argc, argv, [&] {
    abft::compare(options);
    return 0;
  });
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
