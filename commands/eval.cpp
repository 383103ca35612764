#include <fmt/format.h>

#include "commands/measure.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/export_forms.h"
#include "engine/data/numpy.h"
#include "engine/measures/figure_text.h"
#include "engine/results/hardware_report.h"

namespace abft {
namespace {

void print_layers(const ModelInfo& model, const Result& result) {
  // Beside the usual counts, those that say what else became of values.
  std::vector<Counter> counters(kCounters.begin(), kCounters.end());
  std::erase_if(counters, [&](const Counter& counter) {
    const std::string_view name = counter.name;
    const bool is_usual = name == "flips" || name == "alarms" || name == "corrected" || name == "zeroed";
    const bool is_action = name == "recomputed" ||
                           std::ranges::count(kUncorrectableTable, name, &UncorrectableInfo::replaced) > 0;
    return !is_usual && (!is_action || result.tally.*counter.member == 0);
  });
  std::vector<Row> rows{{"Layer", "M×K×N"}};
  for (const Counter& counter : counters) rows.back().push_back(capitalised(counter.name));
  rows.back().emplace_back("Overhead");
  const auto add = [&](const std::string& name, const std::string& sizes, const Tally& tally,
                       const Cost& cost) {
    rows.push_back({name, sizes});
    for (const Counter& counter : counters) rows.back().push_back(grouped_text(tally.*counter.member));
    rows.back().push_back(percent_text(cost.overhead()));
  };
  for (std::size_t index = 0; index < model.layers.size(); ++index) {
    add(model.layers[index].name, size_text(model.layers[index].sizes()), result.layers[index].tally,
        result.layers[index].cost);
  }
  add("All layers", "", result.tally, result.cost);
  print_table(rows);
}

// For each sample.
std::vector<std::int64_t> logits_shape(const ModelInfo& model) {
  if (!model.predicts_tokens()) return {model.outputs};
  return {model.input.width, model.outputs / model.input.width};
}

std::optional<double> inferences_per_second_in(const Options& options) {
  std::optional<double> rate;
  options.read("inferences-per-second", [&](const std::string& text) {
    rate = to_number(text);
    const double number = rate.value_or(0);
    if (std::isnan(number) || number <= 0 || number > 1e15)
      throw InputError(in_quotes(text) + " is not a rate. Give a number above 0, such as 30.");
  });
  return rate;
}

void add_sdc_verdicts(OrderedJson& json, const Estimate& rate, const Options& options) {
  const Precision precision = precision_in(options);
  if (const auto per_second = inferences_per_second_in(options))
    add_estimate(json, "fit", fit_of(rate, *per_second));
  if (precision.share) json["precision_met"] = precision.is_reached(rate);
  if (precision.max_sdc) json["met"] = precision.is_under_limit(rate).value_or(false);
}

void print_sdc_verdicts(const Result& result, const Precision& precision) {
  const Estimate& rate = result.measures[Role::sdc_rate];
  if (result.chance_of_fault > 0) {
    fmt::print(
        "\nThe chance that an inference meets a fault is {}. The figures are weighted from {} that did, and "
        "{} that did not.\n",
        rate_text(result.chance_of_fault), grouped_text(result.samples * trials_with_faults(result.trials)),
        grouped_text(result.samples));
  }
  if (precision.max_sdc) {
    const std::optional<bool> is_under = precision.is_under_limit(rate);
    fmt::print("The SDC rate {} {}.\n",
               !is_under   ? "could not be told from"
               : *is_under ? "is surely under"
                           : "is surely over",
               rate_text(*precision.max_sdc));
  }
  if (precision.share && !precision.is_reached(rate))
    fmt::print("Too few predictions changed to know the SDC rate to {} of itself.\n",
               percent_text(*precision.share, 0));
}

void print_summary(const Result& result, const Result* accurate,
                   std::optional<double> inferences_per_second) {
  std::vector<Row> rows{{"", "Value", "95% interval"}};
  const Measures& measures = result.measures;
  for (std::size_t index = 0; const Measure& measure : measures.task->measures) {
    const Estimate& estimate = measures.estimates[index++];
    if (measure.interval != Measure::Interval::none && !std::isnan(estimate.value))
      rows.push_back(
          {std::string(measure.title), value_text(measure, estimate), interval_text(measure, estimate)});
    if (&estimate == &measures[Role::clean_quality] && measures.format_changes_quality())
      rows.push_back({"  in fp32", quality_text(*measures.task, measures[Role::fp32_quality].value), ""});
  }
  if (inferences_per_second) {
    const Estimate fit = fit_of(measures[Role::sdc_rate], *inferences_per_second);
    rows.push_back({"FIT", rounded_text(fit.value), rounded_text(fit.low) + " to " + rounded_text(fit.high)});
  }
  rows.push_back({"Overhead", percent_text(result.overhead.value),
                  interval_text(result.overhead.low, result.overhead.high)});
  for (const Part part : kParts) {
    if (part != Part::total)
      rows.push_back({"  " + name_of(part), percent_text(overhead_of(result.cost, part), 3), ""});
    const std::optional<double> ratio =
        accurate ? relative_overhead(result.cost, accurate->cost, part) : std::nullopt;
    if (ratio) rows.back().push_back(rounded_text(*ratio) + "× accurate");
  }
  rows.push_back({"Time", fmt::format("{:.2f} s", result.seconds)});
  print_table(rows);
}

}  // namespace

void report_eval(const Campaign& campaign, const Invocation& invocation) {
  const ModelInfo& model = campaign.of.model;
  const std::vector<Result> results = campaign.results();
  const Result& result = results.front();
  const Result* accurate = results.size() > 1 ? &results.back() : nullptr;
  if (invocation.prints_json()) {
    return print_json(campaign, invocation, [&] {
      OrderedJson json = result_json(campaign.of, result, accurate);
      add_sdc_verdicts(json, result.measures[Role::sdc_rate], invocation.options);
      return json;
    });
  }
  fmt::print("{}\n{}, seed {}\n\n", heading_of(campaign.of), conditions_text(result.config, model),
             result.config.seed);
  print_layers(model, result);
  if (result.config.hardware.is_described()) {
    fmt::print("\nFor one inference:\n");
    print_table(hardware_table(result, model));
  }
  print_coverage(model);
  fmt::print("\n");
  print_summary(result, accurate, inferences_per_second_in(invocation.options));
  print_sdc_verdicts(result, precision_in(invocation.options));
  print_notes(campaign.of.notes_on(result));
}

void run_eval(const Invocation& invocation) {
  Setup setup = invocation.options.setup();
  inferences_per_second_in(invocation.options);  // A typo is refused before the run.
  Outputs outputs = outputs_of(invocation);
  const std::optional<Path> logits = output_path(invocation.options, "logits", outputs);
  const std::optional<Path> exported = output_path(invocation.options, "export", outputs);
  const auto configs = [&](const ModelInfo& model) {
    if (exported)
      within("--export " + exported->string(), [&] { check_exportable(setup.config, model, *exported); });
    std::vector<Config> all{setup.config};
    if (invocation.relative) all.push_back(setup.config.for_curve_of(Method::accurate, model.layer_names()));
    return all;
  };
  measure(invocation, setup, outputs, "eval", configs, [&](const Campaign& campaign, Evaluator& evaluator) {
    report_eval(campaign, invocation);
    if (logits) write_file(*logits, to_npy(evaluator.logits(setup.config), logits_shape(campaign.of.model)));
    if (!exported) return;
    const OrderedJson json =
        export_json(evaluator.subject(), evaluator.selection(), evaluator.evaluate(setup.config));
    write_file(*exported, within("--export: the config", [&] { return export_text(json, *exported); }));
  });
}

}  // namespace abft
