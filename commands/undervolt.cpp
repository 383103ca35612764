#include <fmt/format.h>

#include "commands/plot.h"
#include "commands/series.h"
#include "engine/common/revision.h"
#include "engine/common/text.h"
#include "engine/figure/hardware_charts.h"

namespace abft {
namespace {

OrderedJson point_json(const VoltagePoint& point) {
  OrderedJson json{{"voltage", point.level.volts}, {"ber", point.level.ber}, {"images", point.samples}};
  add_estimate(json, "drop", point.drop);
  json.update(
      {{"net_energy", point.energy}, {"energy_saved", 1 - point.energy}, {"met", point.meets_target}});
  return json;
}

}  // namespace

void run_undervolt(const Invocation& invocation) {
  const Options& options = invocation.options;
  const double allowed = allowed_drop_in(options);
  const bool is_illustration = !options.given("voltages");
  const std::vector<SupplyLevel> levels =
      read_supply_levels(options.given("voltages").value_or(illustrative_voltages()));
  const auto methods = methods_in(options, options.given("config") ? "config" : "all");
  Setup setup = setup_for_a_search(options);
  Outputs outputs = outputs_of(invocation);
  const std::optional<Path> csv = output_path(options, "csv", outputs);
  const std::optional<Path> plot = figure_path(options, outputs);
  const chart::Layout layout = layout_in(options);
  ProgressBar progress(invocation.monitor);
  Evaluator evaluator(open_subject(setup, progress.monitor()), setup.selection, {.threads = setup.threads});
  outputs.protect(evaluator.subject());
  check_target_fits(options, evaluator.subject());
  const RunInfo of = evaluator.run_info();
  const std::vector<VoltageCurve> curves = undervolt(
      evaluator, configs_for(methods, setup.config, of.model, options), levels, allowed, progress.monitor());
  progress.clear();

  const std::string verdict = voltage_verdict(curves, of.model, allowed, is_illustration);
  OrderedJson json{{"model", of.model.source.name},
                   {"data", of.data},
                   {"max_drop", allowed},
                   {"nominal_voltage", levels.front().volts},
                   {"is_illustration", is_illustration},
                   {"verdict", verdict},
                   {"notes", of.known},
                   {kRevisionKey, kEngineRevision}};
  std::vector<OrderedJson> rows;
  for (const VoltageCurve& curve : curves) {
    const OrderedJson name{{"method", method_text(curve.config, of.model)}};
    OrderedJson method = name;
    method.update(curve.lowest() ? point_json(*curve.lowest())
                                 : OrderedJson{{"voltage", nullptr}, {"met", false}});
    method["cheapest"] = curve.lowest() ? point_json(*curve.cheapest()) : OrderedJson();
    for (const VoltagePoint& point : curve.points) {
      method["points"].push_back(point_json(point));
      rows.emplace_back(name).update(point_json(point));
    }
    json["methods"].push_back(method);
  }
  if (invocation.json) {
    invocation.emit(json);
  } else {
    fmt::print("{}\nThe lowest voltage with a {} of at most {}, in {}{}, from a nominal {} V\n\n",
               heading_of(of), lower_case((*of.task)[Role::drop].title), percent_text(allowed),
               common_text(setup.config, of.model, Field::format), faults_text(setup.config, of.model),
               levels.front().volts);
    print_table(voltage_table(curves, of.model));
    print_coverage(of.model);
    print_notes(of.known);
    fmt::print("\n{}\n", verdict);
  }
  if (csv && !rows.empty()) write_file(*csv, csv_text(rows));
  if (plot) chart::write_figure(*plot, std::array{voltage_chart(curves, of.model, is_illustration)}, layout);
}

}  // namespace abft
