#include "commands/commands.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/measures/tolerance.h"
#include "engine/tune/goal.h"

namespace abft {

void print_json_text(const OrderedJson& json) { fmt::print("{}", json_text(json)); }

Subject open_subject(Setup& setup, const Monitor& monitor) {
  Subject subject = setup.open(monitor);
  if (const auto note = setup.check_config(subject.info())) subject.notes.push_back(*note);
  setup.config = with_models_formats(setup.config, subject.info());
  return subject;
}

Outputs outputs_of(const Invocation& invocation) {
  Outputs outputs;
  for (const char* option : {"config", "thresholds", "energy", "voltages"})
    outputs.protect(invocation.options.given(option).value_or(""));
  for (const std::string& file : invocation.files) outputs.protect(file);
  if (std::error_code error; std::filesystem::is_regular_file("/dev/stdout", error))
    outputs.protect("/dev/stdout", "where standard output goes");
  return outputs;
}

std::optional<Path> output_path(const Options& options, const std::string& name, Outputs& outputs) {
  const std::optional<std::string> path = options.given(name);
  if (path) outputs.claim(*path, "--" + name);
  return path;
}

double allowed_drop_in(const Options& options) {
  double allowed = kTolerableDrop;
  if (options.given("max-drop") && options.given("max-perplexity-rise"))
    throw InputError("--max-drop and --max-perplexity-rise: are both given. Give one.");
  for (const char* name : {"max-drop", "max-perplexity-rise"})
    options.read(name, [&](const std::string& text) { allowed = parse_allowed_drop(text); });
  return allowed;
}

void check_target_fits(const Options& options, const Subject& subject) {
  if (options.given("max-perplexity-rise")) limit_for(subject.task->info(), Limit::perplexity_rise);
}

std::string heading_of(const RunInfo& of) {
  const Selection& selection = of.selection;
  return fmt::format("{} on {}{} {} of {}{}, on the {}", printable(of.model.source.name),
                     selection.margin > 0 ? "up to " : "", grouped_text(selection.samples.value_or(0)),
                     of.task->samples, printable(of.data),
                     selection.trials > 1 ? fmt::format(", {} trials each", selection.trials) : "",
                     title_of(of.model.device));
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) within("Standard output", fail_to_write);
}

void print_coverage(const ModelInfo& model) {
  if (model.uncovered.empty()) return;
  fmt::print("\nThese operators multiply too, but get neither faults nor checks:\n");
  std::vector<Row> rows;
  rows.reserve(model.uncovered.size());
  for (const Uncovered& one : model.uncovered)
    rows.push_back({fmt::format("  {} × {}", one.calls, one.operation), one.reason});
  print_table(rows, 2);
}

}  // namespace abft
