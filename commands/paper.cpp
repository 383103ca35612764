#include "engine/paper/paper.h"

#include <fmt/format.h>

#include "commands/commands.h"
#include "engine/common/error.h"
#include "engine/common/revision.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/paper/experiments.h"

namespace abft {
namespace {

int parse_figure(std::string_view text) {
  const auto* found = std::ranges::find(kPaperFigures, to_number(text).value_or(0));
  if (found != kPaperFigures.end()) return *found;
  throw InputError(fmt::format("{} is not an experiment. Give any of {}.", in_quotes(text),
                               fmt::join(kPaperFigures, ",")));
}

PaperTuning parse_tuning(std::string_view text) {
  const std::string word = lower_case(trim(text));
  if (word == "once") return PaperTuning::once;
  if (word == "each") return PaperTuning::each;
  if (word == "never") return PaperTuning::never;
  throw InputError(in_quotes(text) + " is not known. Give once, each or never.");
}

}  // namespace

void run_paper(const Invocation& invocation) {
  Options options = invocation.options;
  PaperJob job{.folder = options.given("out").value_or(""),
               .quick = invocation.quick,
               .bers = options.list("ber", "", parse_ber),
               .figures = options.list("figures", "", parse_figure),
               .budget = budget_in(options)};
  if (job.folder.empty()) throw InputError("--out: is missing. Give a folder for the report.");
  options.read("tune", [&](const std::string& text) { job.tuning = parse_tuning(text); });
  options.read("tune-ber", [&](const std::string& text) {
    if (job.tuning != PaperTuning::once) throw InputError("only goes with `--tune once`. Leave one out.");
    job.tuning_ber = parse_ber(text);
  });
  options.forget("ber");
  Setup setup = options.setup();
  job.selection = setup.selection;
  job.threads = setup.threads;
  job.outputs = outputs_of(invocation);
  ProgressBar progress(invocation.monitor);
  const Stopwatch watch;
  const Subject subject = open_subject(setup, progress.monitor());
  job.config = setup.config;
  const bool names_format = setup.config != setup.config.with_all(Field::format, text_of(NumberFormat()));
  if (names_format || options.given("format")) job.formats.clear();

  const Paper paper = reproduce_paper(subject, job, progress.monitor());
  progress.clear();
  if (invocation.json) {
    return invocation.emit({{"report", paper.report.string()},
                            {"seconds", watch.seconds()},
                            {kRevisionKey, kEngineRevision},
                            {"notes", paper.conditions},
                            {"summary", summary_rows(paper.findings)}});
  }
  fmt::print("{}\n\n", printable(paper.title));
  print_table(summary_table(paper.findings), 3);
  fmt::print("\n{}\n\nThe report is {}.\n", fmt::join(paper.conditions, "\n"),
             printable(paper.report.string()));
}

}  // namespace abft
