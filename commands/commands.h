#pragma once

#include "commands/options.h"
#include "commands/terminal.h"
#include "engine/results/outputs.h"
#include "engine/results/report.h"

// Declares the command line's commands, each of which has a file of its own, and what they share.
namespace abft {

void print_json_text(const OrderedJson& json);

struct Invocation {
  Options options;
  bool json = false;
  bool relative = false;
  bool may_leave_unchecked = false;
  bool quick = false;
  bool exhaustive = false;
  std::vector<std::string> files;

  // Another program that runs a command sets these, in place of the terminal.
  std::function<void(const OrderedJson&)> emit = print_json_text;
  std::optional<Monitor> monitor;

  bool prints_json() const { return json || options.given("shard"); }
};

void run_layers(const Invocation& invocation);
void run_eval(const Invocation& invocation);
void run_sweep(const Invocation& invocation);
void run_tolerance(const Invocation& invocation);
void run_vulnerability(const Invocation& invocation);
void run_undervolt(const Invocation& invocation);
void run_elements(const Invocation& invocation);
void run_yield(const Invocation& invocation);
void run_plot(const Invocation& invocation);
void run_merge(const Invocation& invocation);
void run_export(const Invocation& invocation);
void run_numerics(const Invocation& invocation);
void run_tune(const Invocation& invocation);
void run_paper(const Invocation& invocation);
void run_bench(const Invocation& invocation);

// Opens the model and the data, and checks the config against them and gives it the model's own formats.
Subject open_subject(Setup& setup, const Monitor& monitor);

// Protects the config, the files named as arguments, and a file that standard output goes to.
Outputs outputs_of(const Invocation& invocation);

// Claims the path in an option, if that is given.
std::optional<Path> output_path(const Options& options, const std::string& name, Outputs& outputs);

std::optional<int> budget_in(const Options& options);
double allowed_drop_in(const Options& options);
void check_target_fits(const Options& options, const Subject& subject);
std::string heading_of(const RunInfo& of);
void flush_output();
void print_coverage(const ModelInfo& model);

}  // namespace abft
