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
  options.add(
      sweep, "methods", "NAME,...",
      "Default: the paper's five. `all` adds tmr, range and guarded, and `config` keeps each layer's own");
  options.add(sweep, "csv", "FILE", "Write a row for each point");

  CLI::App& vulnerability =
      command("vulnerability", "Measure the SDC rate by layer and bit, with one fault in each inference",
              run_vulnerability);
  options.add_study_options(vulnerability);
  options.add_setting(vulnerability, Field::method);
  options.add(vulnerability, "csv", "FILE", "Write a row for each layer and bit");

  CLI::App& tune = command("tune", "Find each layer's cheapest settings that keep the accuracy", run_tune);
  options.add_fault_options(tune);
  options.add_setting(tune, Field::method);
  options.add_setting(tune, Field::ber);
  options.add(tune, "max-drop", "D", "The accuracy that may be lost, such as 0.01 (default) or 1%");
  options.add(tune, "target-accuracy", "A", "Or the accuracy to keep");
  options.add(tune, "budget", "N", "Trials of the search (default 60)");
  options.add(tune, "images", "N",
              "In each trial (default 500). The later stages each run ten times as many");
  options.add(tune, "held-out", "N", "How many images at the end of the data are kept for the final figure");
  tune.add_flag("--may-leave-unchecked", invocation.may_leave_unchecked, "Let layers go without any check");
  options.add(tune, "out", "FILE.json", "Where the tuned config goes");
  options.add(tune, "study", "FILE",
              "Where trials are saved, or a study to resume (default: beside the config)");

  CLI::App& paper =
      command("paper", "Repeat the ApproxABFT paper's experiments, and write a report", run_paper);
  options.add_study_options(paper);
  options.add(paper, "out", "DIR", "The folder for the report and its data. A run resumes from it");
  paper.add_flag("--quick", invocation.quick, "250 images in place of 1,000, and fewer BERs and trials");
  options.add(paper, "ber", "X,X,...", "Default: three decades, from about one flip in an image");
  options.add(paper, "figures", "N,N,...", "Default: 1,2,3,7,8,9,10,11,12");
  options.add(paper, "tune", "WHEN", "once (default), at each BER, or never");
  options.add(paper, "tune-ber", "X", "Default: for each method, the highest BER that it tolerates untuned");
  options.add(paper, "budget", "N", "Trials of each search (default 24)");

  return run_program(app, argc, argv, [&] {
    commands.at(app.get_subcommands().front())(invocation);
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "standard output");
    return 0;
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "abft: failed: %s\n", error.what());
  return 1;
}
