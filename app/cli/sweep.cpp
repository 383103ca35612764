#include <fmt/format.h>

#include "app/cli/measure.h"
#include "app/cli/series.h"
#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/measures/figure_text.h"

namespace abft {
namespace {

void print_points(const RunInfo& of, const std::vector<Result>& results) {
  const ModelInfo& model = of.model;
  const Result& first = results.front();
  const auto title_of = [&](Role role) { return std::string((*of.task)[role].title); };
  fmt::print("{}\n{} {}, in {}{}, seed {}\n\n", heading_of(of), title_of(Role::clean_quality),
             percent_text(first.measures[Role::clean_quality].value),
             common_text(first.config, model, Field::format),
             first.measures.format_changes_quality()
                 ? " (" + percent_text(first.measures[Role::fp32_quality].value) + " in fp32)"
                 : "",
             first.config.seed);
  std::vector<Row> rows{{"Method", "BER", title_of(Role::quality), "95% interval", title_of(Role::drop),
                         title_of(Role::sdc_rate), "Overhead"}};
  for (const Result& result : results) {
    rows.push_back({method_text(result.config, model),
                    exact_text(result.config.highest_ber(model.layer_names())),
                    percent_text(result.measures[Role::quality].value),
                    interval_text(result.measures[Role::quality].low, result.measures[Role::quality].high),
                    drop_text(result.measures[Role::drop].value),
                    rate_text(result.measures[Role::sdc_rate].value), percent_text(result.overhead.value)});
    const Result* accurate = accurate_twin(result, results, model);
    if (of.selection.margin > 0) {
      if (rows.size() == 2) rows.front().push_back(capitalised(of.task->samples));
      rows.back().push_back(grouped_text(result.samples));
    }
    if (!accurate) continue;
    if (rows.size() == 2) rows.front().emplace_back("Of accurate's");
    rows.back().push_back(
        percent_text(relative_overhead(result.cost, accurate->cost, Part::total).value_or(0), 1));
  }
  print_table(rows);
  print_coverage(model);
  Result whole = first;
  whole.met_margin = false;  // Each row has its own count.
  print_notes(of.notes_on(whole));
}

}  // namespace

void report_sweep(const Campaign& campaign, const Invocation& invocation) {
  const std::vector<Result> results = campaign.results();
  const ModelInfo& model = campaign.of.model;
  if (invocation.prints_json()) {
    print_json(campaign, invocation, [&] {
      OrderedJson json{
          {"seconds", campaign.seconds}, {"model", model.source.name}, {"data", campaign.of.data}};
      for (const Result& result : results)
        json["points"].push_back(result_json(campaign.of, result, accurate_twin(result, results, model)));
      return json;
    });
  } else {
    print_points(campaign.of, results);
  }
  if (const auto csv = invocation.options.given("csv"))
    write_file(*csv, sweep_csv(results, model, campaign.revision));
}

void run_sweep(const Invocation& invocation) {
  Options options = invocation.options;
  const auto bers = options.list("ber", "1e-11,1e-10,1e-9,1e-8,1e-7,1e-6", parse_ber);
  std::vector<std::optional<Method>> methods(kPaperMethods.begin(), kPaperMethods.end());
  if (options.given("methods")) methods = methods_in(options, "");
  options.forget("ber");
  const Setup setup = options.setup();
  Outputs outputs = outputs_of(invocation);
  output_path(options, "csv", outputs);
  const auto configs = [&](const ModelInfo& model) {
    std::vector<Config> all;
    for (const Request& request : sweep_requests(setup.config, model, bers, methods))
      all.push_back(with_typed_protection(request.config, options));
    return all;
  };
  measure(options, setup, outputs, "sweep", configs,
          [&](const Campaign& campaign, Evaluator& /*evaluator*/) { report_sweep(campaign, invocation); });
}

}  // namespace abft
