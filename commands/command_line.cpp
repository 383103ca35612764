#include "commands/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "commands/describe.h"
#include "engine/config/schema.h"
#include "engine/tune/goal.h"

namespace abft {
namespace {

struct CommandLine {
  CLI::App app{"Flips bits in a network's matrix products, and protects them with approximate checksums.",
               "abft"};
  Invocation invocation;
  Options& options = invocation.options;
  std::map<const CLI::App*, std::function<void(const Invocation&)>> commands;

  CommandLine() {
    app.require_subcommand(1);
    add_measuring_commands();
    add_accelerator_commands();
    add_other_commands();
  }

  void run() const { commands.at(app.get_subcommands().front())(invocation); }

  CLI::App& command(const char* name, const char* help, std::function<void(const Invocation&)> run) {
    CLI::App* added = app.add_subcommand(name, help);
    added->add_flag("--json", invocation.json, "Print JSON in place of tables");
    commands[added] = std::move(run);
    return *added;
  }

  void add_layout_options(CLI::App& drawing) {
    options.add(drawing, "width", "W", "Of the figure: single, double (default), slide, or millimetres");
    options.add(drawing, "font-size", "PT", "Of the figure (default 8)");
  }

  void add_target_options(CLI::App& judging) {
    options.add(judging, "max-drop", "D", "The accuracy that may be lost, such as 0.01 (default) or 1%");
    options.add(judging, "max-perplexity-rise", "R", "The same for a language model");
  }

  void add_measuring_commands() {
    CLI::App& layers = command("layers", "List a model's GEMMs, and what is not protected", run_layers);
    options.add_model_options(layers);
    for (const char* option : {"array", "dataflow"}) options.add_hardware_option(layers, option);

    CLI::App& eval = command("eval", "Measure accuracy and overhead at one setting", run_eval);
    CLI::App& sweep = command("sweep", "Measure each method at each BER", run_sweep);
    CLI::App& bench =
        command("bench", "Time passes, sweeps, edits and GEMMs against their baselines", run_bench);
    for (CLI::App* measuring : {&eval, &sweep, &bench}) options.add_protection_options(*measuring);
    for (CLI::App* at_one_setting : {&eval, &bench}) {
      options.add_setting(*at_one_setting, Field::method);
      options.add_setting(*at_one_setting, Field::ber);
    }
    eval.add_flag("--relative", invocation.relative,
                  "Also run `accurate`, and give each overhead relative to it");
    options.add(eval, "precision", "P",
                "Run until the SDC rate is known to this share of itself, such as 10%");
    options.add(eval, "max-sdc", "R", "Or until it is surely under this rate, such as 1e-4");
    options.add(eval, "logits", "FILE.npy", "Write the first trial's logits, a row for each sample");
    options.add(eval, "export", "FILE",
                "Write the config with its result and absolute thresholds: .json, .csv, .h or .sv");
    options.add(sweep, "ber", "X,X,...",
                "The highest layer's BER at each point (default: each decade from 1e-11 to 1e-6)");
    options.add(sweep, "methods", "NAME,...",
                "Default: the paper's five. `all` is every method, and `config` keeps each layer's own. A "
                "config's thresholds for single layers only go with its own method");
    options.add(sweep, "csv", "FILE", "Write a row for each point");
    options.add(sweep, "against", "NAME",
                "ber (default), or t1, t2 or block, at the window's values. --t1, --t2 and --block take "
                "lists of your own");
    options.add(sweep, "plot", "FILE", "Draw the curves, as `abft plot` does");

    CLI::App& plot = command("plot", "Draw saved results as one figure", run_plot);
    plot.add_option("FILE", invocation.files,
                    "What `sweep`, `eval`, `merge`, `tolerance`, `tune` or `vulnerability` printed with "
                    "--json, or a window's study")
        ->required();
    options.add(plot, "out", "FILE", "A name that ends in .pdf, .svg, .png or .csv");
    options.add(plot, "names", "NAME,...", "Of the files in the legend. Default: their own");
    for (CLI::App* drawing : {&sweep, &plot}) {
      options.add(*drawing, "show", "NAME,...",
                  "A panel for each of accuracy (or perplexity), drop, sdc-rate and overhead. Default: "
                  "accuracy,overhead");
      add_layout_options(*drawing);
      options.add(*drawing, "max-drop", "D", "Where the figure's target line lies (default 1%)");
    }

    for (CLI::App* long_run : {&eval, &sweep}) {
      options.add(*long_run, "shard", "I/N",
                  "Run part I, from 0, of N parts of the samples, and print JSON for `merge`");
      options.add(*long_run, "checkpoint", "FILE",
                  "Where progress is saved until the end (default: in ~/.cache). The same command resumes");
    }
    options.add(bench, "parts", "NAME,...", "Default: pass,sweep,ber,edit,threads,gemm");
    options.add(bench, "peer", "COMMAND",
                "Also time another tool, such as `python3 tests/bench/peer.py` for MRFI");

    CLI::App& tolerance =
        command("tolerance", "Find the highest BER that each method tolerates", run_tolerance);
    options.add_protection_options(tolerance);
    add_target_options(tolerance);
    options.add(tolerance, "methods", "NAME,...",
                "As for sweep. Default: all, or `config` where --config is given");
    options.add(tolerance, "csv", "FILE", "Write a row for each method");

    CLI::App& merge = command("merge", "Join the shards of a run into the figures of the whole", run_merge);
    merge.add_option("FILE", invocation.files, "What the shards printed")->required();
    for (CLI::App* of_one_point : {&eval, &merge})
      options.add(*of_one_point, "inferences-per-second", "N",
                  "Also give the SDC rate as FIT, the failures in 10^9 hours");
    options.add(merge, "csv", "FILE", "Write a row for each point of a sweep");

    CLI::App& vulnerability =
        command("vulnerability", "Measure the SDC rate by layer and bit, with one fault in each inference",
                run_vulnerability);
    options.add_protection_options(vulnerability);
    options.add_setting(vulnerability, Field::method, "none");
    options.add(vulnerability, "csv", "FILE", "Write a row for each layer and bit");
  }

  void add_accelerator_commands() {
    CLI::App& undervolt = command(
        "undervolt", "Find each method's lowest voltage, and the energy that it saves", run_undervolt);
    CLI::App& elements = command(
        "elements", "Map the harm that each element of an array does when it is broken", run_elements);
    CLI::App& yield =
        command("yield", "Measure the share of chips that work, at a rate of broken elements", run_yield);
    for (CLI::App* study : {&undervolt, &elements, &yield}) {
      options.add_protection_options(*study);
      options.add(*study, "csv", "FILE", "Write a row for each point");
    }
    for (CLI::App* judging : {&undervolt, &yield}) add_target_options(*judging);
    for (CLI::App* breaking : {&elements, &yield}) options.add_setting(*breaking, Field::method, "none");
    for (CLI::App* drawing : {&undervolt, &elements}) {
      options.add(*drawing, "plot", "FILE", "Draw the result: .pdf, .svg, .png or .csv");
      add_layout_options(*drawing);
    }
    options.add(undervolt, "voltages", "FILE",
                "A table of voltage and BER. Default: one that is only an illustration");
    options.add(undervolt, "methods", "NAME,...", "As for tolerance");
    options.add_setting(yield, Field::ber, "0");
    options.add(yield, "chips", "N", "How many chips to draw (default 50)");
  }

  void add_other_commands() {
    CLI::App& tune = command("tune", "Find each layer's cheapest protection that meets a target", run_tune);
    options.add_fault_options(tune);
    for (const Field field : kTunedFields) {
      if (field != Field::uncorrectable) options.add_setting(tune, field, "the tuner's choice");
    }
    options.add_setting(tune, Field::ber);
    for (const LimitInfo& limit : kLimits) options.add(tune, limit.option, "X", limit.help);
    options.add(tune, "budget", "N", "Trials of the search (default 60)");
    options.add(tune, "images", "N",
                "In each trial (default 500, or windows of 2,000 tokens in all). The later stages each run "
                "ten times as many");
    options.add(tune, "held-out", "N",
                "How many samples at the end of the data are kept for the final figure");
    tune.add_flag("--may-leave-unchecked", invocation.may_leave_unchecked,
                  "Let layers go without any check, even with --method");
    options.add(tune, "out", "FILE.json", "Where the tuned config goes");
    options.add(tune, "study", "FILE",
                "Where trials are saved, or a study to resume (default: beside the config)");

    CLI::App& paper =
        command("paper", "Repeat the ApproxABFT paper's experiments, and write a report", run_paper);
    options.add_protection_options(paper);
    options.add(paper, "out", "DIR", "The folder for the report and its data. A run resumes from it");
    paper.add_flag("--quick", invocation.quick, "250 images in place of 1,000, and fewer BERs and trials");
    options.add(paper, "ber", "X,X,...", "Default: three decades, from about one flip in an image");
    options.add(paper, "figures", "N,N,...", "Default: 1,2,3,7,8,9,10,11,12");
    options.add(paper, "tune", "WHEN", "once (default), at each BER, or never");
    options.add(paper, "tune-ber", "X",
                "Default: for each method, the highest BER that it tolerates untuned");
    options.add(paper, "budget", "N", "Trials of each search (default 24)");

    CLI::App& convert = command(
        "export", "Turn an exported config into CSV, a C header, SystemVerilog or test vectors", run_export);
    convert.add_option("FILE", invocation.files, "The export")->required()->expected(1);
    options.add(convert, "out", "FILE", "A name that ends in .csv, .h or .sv");
    options.add(convert, "vectors", "FOLDER",
                "Write real tiles of an int8 export for $readmemh, and its package");
    options.add(convert, "model", "M", "For the vectors, where the export's own has moved");
    options.add(convert, "data", "D", "Likewise");
    options.add_machine_options(convert);

    CLI::App& numerics = command(
        "numerics", "Find where floating point departs from the truth, on the CPU and the GPU", run_numerics);
    options.add_machine_options(numerics);
    options.add(numerics, "operators", "NAME,...",
                "Such as coshf,erfc,__float2int_rd. Default: all, and our own kernels");
    options.add(numerics, "inputs", "N", "For each operator in each run (default 100)");
    options.add(numerics, "runs", "N", "Default: 3");
    options.add(numerics, "seed", "N", "Of the mutations (default 1)");
    options.add(numerics, "start", "X", "The first input, which the others are mutations of");
    numerics.add_flag("--exhaustive", invocation.exhaustive,
                      "Test every float, which takes minutes for each operator");
    options.add(numerics, "csv", "FILE", "Write a row for each finding");
    options.add(numerics, "samples", "FILE.csv", "Write each input's error in ulps");
    options.add(numerics, "reproducers", "DIR", "Write a stand-alone program for each finding");

    command("schema", "Print the JSON Schema of config files",
            [](const Invocation& /*none*/) { fmt::print("{}", json_text(config_schema())); });

    // For the build, and so not listed.
    command("manual", "", [this](const Invocation& /*none*/) {
      fmt::print("{}", manual_page(app));
    }).group("");
    command("completion", "", [this](const Invocation& /*none*/) {
      fmt::print("{}", bash_completion(app));
    }).group("");
  }
};

}  // namespace

int run_command_line(int argc, char** argv) {
  CommandLine program;
  return run_program(program.app, argc, argv, [&] {
    program.run();
    flush_output();
    return 0;
  });
}

OrderedJson run_command(const std::vector<std::string>& words, const HandedOver& handed_over,
                        const Monitor& monitor) {
  CommandLine program;
  parse_words(program.app, words);
  OrderedJson result;
  program.options.handed_over = handed_over;
  program.invocation.json = true;
  program.invocation.monitor = monitor;
  program.invocation.emit = [&](const OrderedJson& json) { result = json; };
  program.run();
  return result;
}

}  // namespace abft
