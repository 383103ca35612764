#include <fmt/format.h>

#include "commands/commands.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/numerics/lab_report.h"

namespace abft {
namespace {

numerics::LabJob job_of(const Invocation& invocation) {
  const Options& options = invocation.options;
  const Setup setup = options.setup();
  numerics::LabJob job{.operators = options.list<std::string>(
                           "operators", "", [](std::string_view name) { return std::string(name); }),
                       .seed = setup.config.seed,
                       .exhaustive = invocation.exhaustive,
                       .device = setup.device,
                       .threads = EvaluatorOptions{setup.threads}.threads_on_host()};
  using Text = const std::string&;
  options.read("inputs", [&](Text text) {
    job.inputs = static_cast<int>(parse_whole_number(text, 1, numerics::LabJob::kMostInputs));
  });
  options.read("runs", [&](Text text) {
    job.runs = static_cast<int>(parse_whole_number(text, 1, numerics::LabJob::kMostRuns));
  });
  options.read("start", [&](Text text) { job.start = numerics::parse_start(text); });
  return job;
}

void print_report(const numerics::LabReport& report) {
  fmt::print("{}\n\n", coverage_text(report));
  const numerics::Table findings = findings_table(report);
  findings.size() > 1 ? print_table(findings, 4) : fmt::print("There are no findings.\n");
  fmt::print("\n");
  // All operators would fill many screens; their figures are in the JSON.
  if (report.kernels.empty()) print_table(operators_table(report), 2);
  if (!report.kernels.empty()) {
    fmt::print("Our protected GEMM, with one mutated input value and no fault:\n");
    print_table(kernels_table(report), 2);
  }
  if (!report.advisories.empty())
    fmt::print("\nAdvisories, from timing:\n  {}\n", fmt::join(report.advisories, "\n  "));
}

}  // namespace

void run_numerics(const Invocation& invocation) {
  const numerics::LabJob job = job_of(invocation);
  Outputs outputs = outputs_of(invocation);
  const std::optional<Path> csv = output_path(invocation.options, "csv", outputs);
  const std::optional<Path> samples = output_path(invocation.options, "samples", outputs);
  const std::optional<std::string> folder = invocation.options.given("reproducers");
  if (folder) {
    outputs.claim_all_in(*folder, R"(.+-.+-.+\.(c|cu|py))", "--reproducers");
    // A trial, since a new folder has no files that would have shown whether it can be written to.
    within(*folder, [&] { const OutputFile trial(made_folder(*folder) / "trial.c"); });
  }
  ProgressBar progress(invocation.monitor);
  const numerics::LabReport report = run_lab(job, progress.monitor());
  progress.clear();
  invocation.json ? invocation.emit(to_json(report)) : print_report(report);
  if (csv) write_file(*csv, findings_csv(report));
  if (samples) write_file(*samples, samples_csv(report));
  if (!folder) return;
  for (const numerics::Listed& finding : findings_of(report)) {
    const numerics::Reproducer reproducer = reproducer_of(report, finding);
    write_file(Path(*folder) / reproducer.file_name, reproducer.text);
  }
}

}  // namespace abft
