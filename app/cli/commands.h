#pragma once

#include "app/cli/terminal.h"
#include "app/options.h"
#include "engine/study/report.h"

namespace abft {

struct Invocation {
  Options options;
  bool json = false;
  bool relative = false;
  bool may_leave_unchecked = false;
  bool quick = false;
};

void run_layers(const Invocation& invocation);
void run_eval(const Invocation& invocation);
void run_sweep(const Invocation& invocation);
void run_vulnerability(const Invocation& invocation);
void run_tune(const Invocation& invocation);
void run_paper(const Invocation& invocation);
void run_bench(const Invocation& invocation);

// Opens the model and the data, and checks the config against them.
Subject open_subject(const Setup& setup, const Monitor& monitor);
std::unique_ptr<Study> open_study(const Setup& setup, const Monitor& monitor, bool keep_logits = false);

// The path in an option, once it has proved writable and is none of the inputs: a mistake costs no run.
std::optional<Path> output_path(const Options& options, const std::string& name);

std::optional<int> budget_in(const Options& options);
std::string heading_of(const Study& study);
void print_coverage(const ModelInfo& model);

}  // namespace abft
