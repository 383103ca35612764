#include <CLI/CLI.hpp>

#include "app/cli/commands.h"

int main(int argc, char** argv) try {
  using namespace abft;
  CLI::App app("Flips bits in a network's matrix products, and protects them with approximate checksums.",
               "abft");
  app.require_subcommand(1);
  Invocation invocation;
  Options& options = invocation.options;
  std::map<const CLI::App*, void (*)(const Invocation&)> commands;
  const auto command = [&](const char* name, const char* help, void (*run)(const Invocation&)) -> CLI::App& {
    CLI::App* added = app.add_subcommand(name, help);
    added->add_flag("--json", invocation.json, "Print JSON in place of tables");
    commands[added] = run;
    return *added;
  };

  options.add_model_options(command("layers", "List a model's GEMMs, and what is not protected", run_layers));

  CLI::App& eval = command("eval", "Measure accuracy and overhead at one setting", run_eval);
  CLI::App& sweep = command("sweep", "Measure each method at each BER", run_sweep);
  CLI::App& bench = command("bench", "Time a pass with faults against clean LibTorch passes", run_bench);
  for (CLI::App* measuring : {&eval, &sweep, &bench}) options.add_study_options(*measuring);
  for (CLI::App* at_one_setting : {&eval, &bench}) {
    options.add_setting(*at_one_setting, Field::method);
    options.add_setting(*at_one_setting, Field::ber);
  }
  eval.add_flag("--relative", invocation.relative,
                "Also run `accurate`, and give each overhead relative to it");
  options.add(eval, "logits", "FILE.npy", "Write the first trial's logits, a row for each image");
  options.add(eval, "export", "FILE.json", "Write the config with its result and absolute thresholds");
  options.add(sweep, "ber", "X,X,...",
              "The highest layer's BER at each point (default: each decade from 1e-11 to 1e-6)");
  options.add(sweep, "methods", "NAME,...", "Default: all five. `config` keeps each layer's own method");
  options.add(sweep, "csv", "FILE", "Write a row for each point");

  return run_program(app, argc, argv, [&] {
    commands.at(app.get_subcommands().front())(invocation);
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "standard output");
    return 0;
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "abft: failed: %s\n", error.what());
  return 1;
}
