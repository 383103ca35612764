#include <fmt/format.h>

#include "app/cli/commands.h"
#include "engine/common/error.h"
#include "engine/common/stopwatch.h"
#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

std::optional<Method> parse_series(std::string_view text) {
  return lower_case(trim(text)) == "config" ? std::nullopt : std::optional(parse_method(text));
}

void print_points(const Study& study, const std::vector<Result>& results) {
  const ModelInfo& model = study.subject().info();
  fmt::print("{}\nClean accuracy {}, in {}, seed {}\n\n", heading_of(study),
             percent_text(results.front().clean_accuracy.value),
             common_text(results.front().config, model, Field::format), results.front().config.seed);
  std::vector<Row> rows{{"Method", "BER", "Accuracy", "95% interval", "SDC rate", "Overhead"}};
  for (const Result& result : results) {
    rows.push_back({common_text(result.config, model, Field::method),
                    exact_text(result.config.highest_ber(model.layer_names())),
                    percent_text(result.accuracy.value),
                    interval_text(result.accuracy.low, result.accuracy.high),
                    percent_text(result.sdc_rate.value), percent_text(result.overhead.value)});
    const Result* accurate = accurate_twin(result, results, model);
    if (!accurate) continue;
    if (rows.size() == 2) rows.front().emplace_back("Of accurate's");
    rows.back().push_back(
        percent_text(relative_overhead(result.cost, accurate->cost, Part::total).value_or(0), 1));
  }
  print_table(rows);
  print_coverage(model);
  print_notes(study.notes(results.front()));
}

}  // namespace

void run_sweep(const Invocation& invocation) {
  Options options = invocation.options;
  const auto bers = options.list("ber", "1e-11,1e-10,1e-9,1e-8,1e-7,1e-6", parse_ber);
  std::vector<std::optional<Method>> methods(kPaperMethods.begin(), kPaperMethods.end());
  if (const auto given = options.given("methods")) {
    methods = lower_case(trim(*given)) == "all" ? decltype(methods)(kMethods.begin(), kMethods.end())
                                                : options.list("methods", "", parse_series);
  }
  options.forget("ber");
  const Setup setup = options.setup();
  const std::optional<Path> csv = output_path(options, "csv");
  ProgressBar progress;
  const std::unique_ptr<Study> study = open_study(setup, progress.monitor());
  const ModelInfo& model = study->subject().info();
  const Stopwatch watch;
  const std::vector<Result> results = study->advance(sweep_requests(setup.config, model, bers, methods),
                                                     Selection::kMostImages, progress.monitor());
  progress.clear();

  if (invocation.json) {
    OrderedJson json{{"seconds", watch.seconds()}};
    for (const Result& result : results)
      json["points"].push_back(result_json(*study, result, accurate_twin(result, results, model)));
    fmt::print("{}", json_text(json));
  } else {
    print_points(*study, results);
  }
  if (csv) within(*csv, [&] { write_file(*csv, sweep_csv(results, model)); });
}

}  // namespace abft
