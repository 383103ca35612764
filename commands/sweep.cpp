#include <fmt/format.h>

#include "commands/measure.h"
#include "commands/plot.h"
#include "commands/series.h"
#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/hardware_settings.h"
#include "engine/config/values.h"
#include "engine/measures/figure_text.h"
#include "engine/results/hardware_report.h"
#include "engine/results/printed_results.h"

namespace abft {
namespace {

constexpr std::size_t kMostPoints = 10'000;

// The settings that have several values, beside the BER.
using Lists = std::map<Field, std::vector<std::string>>;

// Takes them out of the options, which then hold what all points share.
Lists take_lists(Options& options) {
  Lists lists;
  options.read("against", [&](const std::string& text) {
    const std::size_t place = place_of_name(
        text, std::to_array<std::string_view>({"ber", "t1", "t2", "block"}), "a setting to sweep");
    if (place == 0) return;
    const Field field = kSweptFields.at(place);
    for (const CurvePoint& point : grid_for(static_cast<Over>(place), {}, {}))
      lists[field].push_back(text_of(Threshold{point.x, field != Field::block}));
  });
  for (const Field field : std::span(kSweptFields).subspan(1)) {
    const std::optional<std::string> typed = options.given(name_of(field));
    if (!typed || (typed->find(',') == std::string::npos && !lists.contains(field))) continue;
    lists[field] = options.list(name_of(field), "", +[](std::string_view word) { return std::string(word); });
    within("--" + name_of(field), [&] {
      LayerSettings unused;
      for (const std::string& value : lists[field]) set(unused, field, value);
    });
    options.forget(name_of(field));
  }
  return lists;
}

bool uses(const Config& config, const ModelInfo& model, Field field) {
  return !settings_json(config, model)[name_of(field)].is_null();
}

// Each config at each combination of the values that it has a use for.
std::vector<Config> at_all_values(std::vector<Config> configs, const Lists& lists, const ModelInfo& model) {
  for (const auto& [field, values] : lists) {
    if (configs.size() * values.size() > kMostPoints)
      throw InputError("The sweep has more than 10,000 points. Give fewer values.");
    for (const Config& config : std::exchange(configs, {})) {
      const bool is_used = uses(config, model, field);
      for (const std::string& value : std::span(values).first(is_used ? values.size() : 1))
        configs.push_back(config.with_all(field, value));
    }
  }
  return configs;
}

// A column for each setting that one method has several values of.
void add_varied_settings(std::vector<Row>& rows, const std::vector<Result>& results, const ModelInfo& model) {
  for (const Field field : {Field::block, Field::t2, Field::t1}) {
    std::vector<std::string> cells{info_of(field).title};
    std::map<std::string, std::set<std::string>> by_method;
    for (const Result& result : results) {
      cells.push_back(uses(result.config, model, field) ? common_text(result.config, model, field) : "");
      by_method[method_text(result.config, model)].insert(cells.back());
    }
    if (std::ranges::none_of(by_method, [](const auto& method) { return method.second.size() > 1; }))
      continue;
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row].insert(rows[row].begin() + 2, cells[row]);
  }
}

OrderedJson sweep_json(const Campaign& campaign) {
  const std::vector<Result> results = campaign.results();
  const ModelInfo& model = campaign.of.model;
  OrderedJson json{{"seconds", campaign.seconds}, {"model", model.source.name}, {"data", campaign.of.data}};
  for (const Result& result : results)
    json["points"].push_back(result_json(campaign.of, result, accurate_twin(result, results, model)));
  return json;
}

void print_points(const RunInfo& of, const std::vector<Result>& results) {
  const ModelInfo& model = of.model;
  const Result& first = results.front();
  const auto title_of = [&](Role role) { return std::string((*of.task)[role].title); };
  fmt::print("{}\n{} {}, in {}{}{}, seed {}\n\n", heading_of(of), title_of(Role::clean_quality),
             quality_text(*of.task, first.measures[Role::clean_quality].value),
             common_text(first.config, model, Field::format),
             first.measures.format_changes_quality()
                 ? " (" + quality_text(*of.task, first.measures[Role::fp32_quality].value) + " in fp32)"
                 : "",
             faults_text(first.config, model), first.config.seed);
  std::vector<Row> rows{{"Method", "BER", title_of(Role::quality), "95% interval", title_of(Role::drop),
                         title_of(Role::sdc_rate), "Overhead"}};
  for (const Result& result : results) {
    rows.push_back({method_text(result.config, model),
                    exact_text(result.config.highest_ber(model.layer_names())),
                    quality_text(*of.task, result.measures[Role::quality].value),
                    interval_text((*of.task)[Role::quality], result.measures[Role::quality]),
                    drop_text(result.measures[Role::drop].value),
                    rate_text(result.measures[Role::sdc_rate].value), percent_text(result.overhead.value)});
    for (const CostKind kind : hardware_costs(result.config.hardware)) {
      if (rows.size() == 2) rows.front().push_back("In " + text_of(kind));
      rows.back().push_back(percent_text(charge_of(result, model, kind).overhead()));
    }
    const Result* accurate = accurate_twin(result, results, model);
    if (const Estimate* not_finite = result.measures.named("non_finite_rate")) {
      if (rows.size() == 2) rows.front().emplace_back("Not finite");
      rows.back().push_back(rate_text(not_finite->value));
    }
    if (of.selection.margin > 0) {
      if (rows.size() == 2) rows.front().push_back(capitalised(of.task->samples));
      rows.back().push_back(grouped_text(result.samples));
    }
    if (!accurate) continue;
    if (rows.size() == 2) rows.front().emplace_back("Of accurate's");
    rows.back().push_back(
        percent_text(relative_overhead(result.cost, accurate->cost, Part::total).value_or(0), 1));
  }
  add_varied_settings(rows, results, model);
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
    print_json(campaign, invocation, [&] { return sweep_json(campaign); });
  } else {
    print_points(campaign.of, results);
  }
  if (const auto csv = invocation.options.given("csv"))
    write_file(*csv, sweep_csv(results, model, campaign.revision));
}

void run_sweep(const Invocation& typed) {
  Invocation invocation = typed;
  Options& options = invocation.options;
  const Lists lists = take_lists(options);
  std::vector<double> bers;
  if (lists.empty() || options.given("ber"))
    bers = options.list("ber", "1e-11,1e-10,1e-9,1e-8,1e-7,1e-6", parse_ber);
  std::vector<std::optional<Method>> methods(kPaperMethods.begin(), kPaperMethods.end());
  if (options.given("methods")) methods = methods_in(options, "");
  options.forget("ber");
  Setup setup = options.setup();
  Outputs outputs = outputs_of(invocation);
  output_path(options, "csv", outputs);
  std::optional<FigureOrder> figure;
  if (const std::optional<Path> path = output_path(options, "plot", outputs)) figure.emplace(options, *path);
  if (figure && options.given("shard"))
    throw InputError("--plot: needs the whole run. Merge the shards, and give that to `abft plot`.");
  const auto configs = [&](const ModelInfo& model) {
    if (bers.empty()) bers = {setup.config.highest_ber(model.layer_names())};
    std::vector<Config> all;
    for (const Request& request : sweep_requests(setup.config, model, bers, methods))
      all.push_back(request.config);
    all = at_all_values(std::move(all), lists, model);
    for (Config& config : all) config = with_typed_protection(config, options);
    return all;
  };
  measure(invocation, setup, outputs, "sweep", configs,
          [&](const Campaign& campaign, Evaluator& /*evaluator*/) {
            report_sweep(campaign, invocation);
            if (figure) figure->write(std::vector{printed_run(sweep_json(campaign), "sweep")});
          });
}

}  // namespace abft
