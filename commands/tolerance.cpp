#include <fmt/format.h>

#include "commands/commands.h"
#include "commands/series.h"
#include "engine/common/revision.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/run/tolerance_finder.h"

namespace abft {
namespace {

struct MethodTolerance {
  Config config;
  Tolerated found;
};

OrderedJson row_of(const MethodTolerance& finding, const ModelInfo& model, double allowed) {
  const auto known = [](double ber) { return std::isnormal(ber) ? OrderedJson(ber) : OrderedJson(); };
  const Tolerance& tolerance = finding.found.tolerance;
  OrderedJson row{{"method", common_text(finding.config, model, Field::method)},
                  {"ber", known(tolerance.ber.value)},
                  {"ber_low", known(tolerance.ber.low)},
                  {"ber_high", known(tolerance.ber.high)},
                  {"ber_text", tolerance.text()}};
  add_estimate(row, "overhead", finding.found.overhead);
  row.update({{"max_drop", allowed}, {"images", finding.found.samples}, {"seed", finding.config.seed}});
  row.update(settings_json(finding.config, model));
  row[kRevisionKey] = kEngineRevision;
  return row;
}

std::vector<std::string> notes_on(std::span<const MethodTolerance> findings, const RunInfo& of) {
  std::vector<std::string> notes = of.known;
  if (std::ranges::any_of(findings, [](const MethodTolerance& one) {
        return !one.found.tolerance.is_within(kTolerancePrecision);
      })) {
    notes.push_back(
        fmt::format("The {} ran out before every interval was within a factor of {}. More of them narrow it.",
                    of.task->samples, kTolerancePrecision));
  }
  return notes;
}

void print_findings(std::span<const MethodTolerance> findings, const RunInfo& of, double allowed) {
  const ModelInfo& model = of.model;
  const Config& first = findings.front().config;
  fmt::print("{}\nThe highest BER with a {} of at most {}, in {}{}, seed {}\n\n", heading_of(of),
             lower_case((*of.task)[Role::drop].title), percent_text(allowed),
             common_text(first, model, Field::format), faults_text(first, model), first.seed);
  std::vector<Row> rows{
      {"Method", "Tolerable BER (95% interval)", "Overhead there", capitalised(of.task->samples)}};
  for (const auto& [config, found] : findings) {
    rows.push_back({method_text(config, model), found.tolerance.text(), percent_text(found.overhead.value),
                    grouped_text(found.samples)});
  }
  print_table(rows, 2);
  print_coverage(model);
  print_notes(notes_on(findings, of));
}

}  // namespace

void run_tolerance(const Invocation& invocation) {
  const Options& options = invocation.options;
  const double allowed = allowed_drop_in(options);
  const auto methods = methods_in(options, options.given("config") ? "config" : "all");
  Setup setup = setup_for_a_search(options);
  Outputs outputs = outputs_of(invocation);
  const std::optional<Path> csv = output_path(options, "csv", outputs);
  ProgressBar progress(invocation.monitor);
  const Subject subject = open_subject(setup, progress.monitor());
  outputs.protect(subject);
  check_target_fits(options, subject);
  ToleranceFinder finder(subject, setup.selection, {.threads = setup.threads});
  const RunInfo of = finder.run_info();

  const Stopwatch watch;
  const std::vector<Config> configs = configs_for(methods, setup.config, of.model, options);
  std::vector<MethodTolerance> findings;
  for (const Tolerated& found : finder.find(configs, allowed, progress.monitor()))
    findings.push_back({configs[findings.size()], found});
  progress.clear();
  std::ranges::stable_sort(findings, std::greater(),
                           [](const MethodTolerance& one) { return one.found.tolerance.ber.value; });

  std::vector<OrderedJson> rows;
  rows.reserve(findings.size());
  for (const MethodTolerance& finding : findings) rows.push_back(row_of(finding, of.model, allowed));
  if (invocation.json) {
    invocation.emit({{"seconds", watch.seconds()},
                     {"model", of.model.source.name},
                     {"data", of.data},
                     {"methods", rows},
                     {"notes", notes_on(findings, of)},
                     {kRevisionKey, kEngineRevision}});
  } else {
    print_findings(findings, of, allowed);
  }
  if (csv) write_file(*csv, csv_text(rows));
}

}  // namespace abft
