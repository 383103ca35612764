#include "engine/numerics/lab_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft::numerics {
namespace {

std::string name_of(Kind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

// JSON has no infinity or NaN.
OrderedJson number_json(double value) {
  return std::isfinite(value) ? OrderedJson(value) : OrderedJson(exact_text(value));
}

std::string result_text(const Operator& op, double value, bool saturated) {
  if (op.family != Operator::Family::cast || !saturated) return number_text(value, op.in_double);
  return fmt::format("{:.0f}", std::min<long double>(value, op.integers.second));
}

std::string explanation_of(const Implementation& implementation, const Sample& sample) {
  const auto [kind, documented] = sample.verdict;
  if (documented) return kind == Kind::casting ? "yes: PTX saturates" : "yes: out of the type's range";
  if (kind == Kind::special_value || kind == Kind::casting) return "no";
  const Allowance allowed = implementation.bound.at(sample.input);
  const std::string limit =
      allowed.absolute > 0 ? rounded_text(allowed.absolute) : exact_text(allowed.ulps) + " ulp";
  return implementation.bound_source.empty() ? "no bound; held to " + limit
                                             : "no: " + implementation.bound_source + " says " + limit;
}

std::vector<OrderedJson> finding_rows(const LabReport& report) {
  std::vector<OrderedJson> rows;
  for (const auto& [trial, finding] : findings_of(report)) {
    const Sample& example = finding->example;
    const Implementation& implementation = report.implementation_in(*trial);
    const std::optional<double> onset = finding->onset;
    rows.push_back({{"operator", report.operators[trial->op].name},
                    {"backend", implementation.backend},
                    {"class", name_of(example.verdict.kind)},
                    {"documented", example.verdict.documented},
                    {"explanation", explanation_of(implementation, example)},
                    {"inputs", finding->inputs},
                    {"input", example.input},
                    {"result", number_json(example.result)},
                    {"expected", number_json(example.truth.rounded)},
                    {"ulps", number_json(example.ulps())},
                    {"begins_at", onset ? OrderedJson(*onset) : OrderedJson()}});
  }
  return rows;
}

}  // namespace

std::string number_text(double value, bool in_double) {
  const bool is_whole =
      std::abs(value) < 0x1p53 && value == std::floor(value);  // Shown in full, as a cast's limit is.
  return exact_text(in_double || is_whole || !std::isfinite(value)
                        ? value
                        : to_number(fmt::format("{}", static_cast<float>(value))).value_or(value));
}

std::vector<Listed> findings_of(const LabReport& report) {
  std::vector<Listed> all;
  for (const Trial& trial : report.trials) {
    for (const Finding& finding : trial.findings) all.push_back({&trial, &finding});
  }
  std::ranges::stable_sort(all, {},
                           [](const Listed& one) { return one.finding->example.verdict.documented; });
  return all;
}

Table findings_table(const LabReport& report) {
  Table rows{{"Operator", "Back end", "Class", "Documented", "Inputs", "For example", "Gives", "Truth",
              "Begins at"}};
  for (const auto& [trial, finding] : findings_of(report)) {
    const Operator& op = report.operators[trial->op];
    const Implementation& implementation = report.implementation_in(*trial);
    const Sample& example = finding->example;
    const bool too_small = example.truth.rounded == 0 && !example.truth.is_zero;
    rows.push_back({op.name, implementation.backend, name_of(example.verdict.kind),
                    explanation_of(implementation, example), grouped_text(finding->inputs),
                    number_text(example.input, op.in_double), result_text(op, example.result, true),
                    too_small                           ? "too small"
                    : std::isinf(example.truth.rounded) ? "too large"
                                                        : result_text(op, example.truth.rounded, false),
                    finding->onset ? number_text(finding->onset.value_or(0), op.in_double) : "–"});
  }
  return rows;
}

Table operators_table(const LabReport& report) {
  Table rows{
      {"Operator", "Back end", "Inputs", "Largest error (ulp)", "Findings", "Against the first back end"}};
  for (const Trial& trial : report.trials) {
    rows.push_back(
        {report.operators[trial.op].name, report.implementation_in(trial).backend, grouped_text(trial.inputs),
         rounded_text(trial.largest_ulps()), std::to_string(trial.findings.size()),
         trial.differing > 0
             ? fmt::format("{} differ, {} of them closer to the truth", trial.differing, trial.closer)
             : ""});
  }
  return rows;
}

Table kernels_table(const LabReport& report) {
  Table rows{{"Back end", "Format", "False alarms in range", "Beyond it", "Poisoned", "Spoiled",
              "Smallest detected"}};
  for (const KernelCheck& check : report.kernels) {
    rows.push_back({title_of(check.device), text_of(check.format),
                    fmt::format("{} of {}", check.false_alarms_in_range, check.in_range),
                    fmt::format("{} of {}", check.false_alarms_beyond, check.beyond),
                    std::to_string(check.poisoned), std::to_string(check.spoiled),
                    rounded_text(check.smallest_detected, 2) + "σ"});
  }
  return rows;
}

std::string coverage_text(const LabReport& report) {
  std::set<std::string> backends;
  for (const Trial& trial : report.trials) backends.insert(report.implementation_in(trial).backend);
  const auto untested =
      std::ranges::count_if(report.operators, [](const Operator& op) { return op.implementations.empty(); });
  const auto tested = std::ssize(report.operators) - untested;
  return fmt::format("MPFR judged {} operator{} in the back ends {}.{}{}", tested, tested == 1 ? "" : "s",
                     fmt::join(backends, ", "), backends.contains("CUDA") ? "" : " No GPU ran.",
                     untested > 0 ? fmt::format(" {} more exist only there.", untested) : "");
}

OrderedJson to_json(const LabReport& report) {
  const OrderedJson none = OrderedJson::array();
  OrderedJson json{{"backends", none},
                   {"not_run", none},
                   {"findings", finding_rows(report)},
                   {"advisories", report.advisories},
                   {"operators", none},
                   {"kernels", none}};
  for (const Operator& op : report.operators) {
    if (op.implementations.empty()) json["not_run"].push_back(op.name);
  }
  for (const Trial& trial : report.trials) {
    const std::string& backend = report.implementation_in(trial).backend;
    if (std::ranges::count(json["backends"], OrderedJson(backend)) == 0) json["backends"].push_back(backend);
    json["operators"].push_back({{"operator", report.operators[trial.op].name},
                                 {"backend", backend},
                                 {"inputs", trial.inputs},
                                 {"largest_ulps", trial.largest_ulps()},
                                 {"differing", trial.differing},
                                 {"closer", trial.closer},
                                 {"seconds_each", trial.seconds_each}});
  }
  for (const KernelCheck& check : report.kernels) {
    json["kernels"].push_back({{"device", name_of(check.device)},
                               {"format", text_of(check.format)},
                               {"in_range", check.in_range},
                               {"false_alarms_in_range", check.false_alarms_in_range},
                               {"beyond", check.beyond},
                               {"false_alarms_beyond", check.false_alarms_beyond},
                               {"poisoned", check.poisoned},
                               {"spoiled", check.spoiled},
                               {"smallest_detected_sigma", check.smallest_detected}});
  }
  return json;
}

std::string findings_csv(const LabReport& report) { return csv_text(finding_rows(report)); }

std::string samples_csv(const LabReport& report) {
  std::string text = "operator,backend,input,result,ulps,class\n";
  for (const Trial& trial : report.trials) {
    for (const Sample& sample : trial.samples) {
      text += fmt::format("{},{},{},{},{},{}\n", report.operators[trial.op].name,
                          report.implementation_in(trial).backend, sample.input, sample.result, sample.ulps(),
                          name_of(sample.verdict.kind));
    }
  }
  return text;
}

}  // namespace abft::numerics
