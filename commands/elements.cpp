#include <fmt/format.h>

#include "commands/plot.h"
#include "engine/common/revision.h"
#include "engine/common/text.h"
#include "engine/config/hardware_settings.h"
#include "engine/config/values.h"
#include "engine/figure/hardware_charts.h"

namespace abft {
namespace {

constexpr int kUsualChips = 50;
constexpr int kMostChipsInARun = 100'000;
constexpr Index kUsualSamplesForAChip = 1000;

Setup unprotected_by_default(const Options& options) {
  return options.setup({.config = {.defaults = {.method = Method::none, .ber = 0}}});
}

void print_elements(std::span<const ElementHarm> map, const SystolicArray& array) {
  std::vector<Row> rows(array.rows + 1, Row(array.columns + 1));
  rows[0][0] = "Row \\ column";
  for (int column = 0; column < array.columns; ++column) rows[0][column + 1] = std::to_string(column);
  for (int row = 0; row < array.rows; ++row) rows[row + 1][0] = std::to_string(row);
  double reach = 0;
  for (const ElementHarm& element : map) {
    rows[element.row + 1][element.column + 1] = map_cell(element.sdc_rate.value);
    reach = std::fmax(reach, element.sdc_rate.reach());
  }
  print_table(rows);
  print_map_key(reach);
}

}  // namespace

void run_elements(const Invocation& invocation) {
  const Options& options = invocation.options;
  Setup setup = unprotected_by_default(options);
  Outputs outputs = outputs_of(invocation);
  const std::optional<Path> csv = output_path(options, "csv", outputs);
  const std::optional<Path> plot = figure_path(options, outputs);
  const chart::Layout layout = layout_in(options);
  ProgressBar progress(invocation.monitor);
  const Subject subject = open_subject(setup, progress.monitor());
  outputs.protect(subject);
  if (!options.given("images")) setup.selection.samples = usual_harm_samples(*subject.task);
  Evaluator evaluator(subject, setup.selection, {.threads = setup.threads});
  const std::vector<ElementHarm> map = harm_by_element(evaluator, setup.config, progress.monitor());
  progress.clear();

  const RunInfo of = evaluator.run_info();
  const SystolicArray& array = setup.config.hardware.array;
  std::vector<OrderedJson> rows;
  for (const ElementHarm& element : map) {
    rows.push_back({{"row", element.row}, {"column", element.column}});
    add_estimate(rows.back(), "sdc_rate", element.sdc_rate);
    add_estimate(rows.back(), "drop", element.drop);
  }
  const auto setting = [&](Field field) { return common_text(setup.config, of.model, field); };
  if (invocation.json) {
    OrderedJson json = settings_json(setup.config, of.model);
    json.update({{"method", setting(Field::method)},
                 {"hardware", to_json(setup.config.hardware)},
                 {"images", of.selection.samples.value_or(0)},
                 {kRevisionKey, kEngineRevision},
                 {"elements", rows}});
    invocation.emit(json);
  } else {
    fmt::print(
        "{}\nSDC rate in %, with one element of {} broken: {} in the bits {}, in {}, with the method {}\n\n",
        heading_of(of), text_of(array), setting(Field::fault), setting(Field::bits), setting(Field::format),
        setting(Field::method));
    print_elements(map, array);
    print_notes(of.known);
  }
  if (csv) write_file(*csv, csv_text(rows));
  if (plot) chart::write_figure(*plot, std::array{harm_chart(map, array)}, layout);
}

void run_yield(const Invocation& invocation) {
  const Options& options = invocation.options;
  const double allowed = allowed_drop_in(options);
  int count = kUsualChips;
  options.read("chips", [&](const std::string& text) {
    count = static_cast<int>(parse_whole_number(text, 1, kMostChipsInARun));
  });
  Setup setup = unprotected_by_default(options);
  Outputs outputs = outputs_of(invocation);
  const std::optional<Path> csv = output_path(options, "csv", outputs);
  ProgressBar progress(invocation.monitor);
  const Subject subject = open_subject(setup, progress.monitor());
  check_target_fits(options, subject);
  outputs.protect(subject);
  if (!setup.selection.samples)
    setup.selection.samples = subject.task->samples_worth(kUsualSamplesForAChip, 4);
  Evaluator evaluator(subject, setup.selection, {.threads = setup.threads});
  const std::vector<Chip> chips = measure_chips(evaluator, setup.config, count, progress.monitor());
  progress.clear();

  const RunInfo of = evaluator.run_info();
  const Hardware& hardware = setup.config.hardware;
  const Estimate yield = yield_of(chips, allowed);
  std::vector<OrderedJson> rows;
  std::map<std::size_t, std::vector<Chip>> by_damage;
  for (const Chip& chip : chips) {
    rows.push_back({{"chip", chip.number}, {"broken_elements", chip.broken_elements}});
    add_estimate(rows.back(), "drop", chip.drop);
    by_damage[chip.broken_elements].push_back(chip);
  }
  if (invocation.json) {
    OrderedJson json = settings_json(setup.config, of.model);
    add_estimate(json, "yield", yield);
    json.update({{"method", common_text(setup.config, of.model, Field::method)},
                 {"max_drop", allowed},
                 {"hardware", to_json(hardware)},
                 {"images", of.selection.samples.value_or(0)},
                 {kRevisionKey, kEngineRevision},
                 {"chips", rows}});
    invocation.emit(json);
  } else {
    fmt::print("{}\n{} chips of {}, with {} of their elements broken\n\n", heading_of(of),
               grouped_text(count), text_of(hardware.array), rate_text(hardware.broken_rate));
    std::vector<Row> table{{"Broken elements", "Chips", "Within the target"}};
    for (const auto& [broken, some] : by_damage)
      table.push_back({std::to_string(broken), std::to_string(some.size()),
                       percent_text(yield_of(some, allowed).value, 0)});
    print_table(table);
    print_notes(of.known);
    fmt::print("\nWith {}, {} of the chips ({}) have a {} of at most {}.\n",
               method_text(setup.config, of.model), percent_text(yield.value),
               interval_text(yield.low, yield.high), lower_case((*of.task)[Role::drop].title),
               percent_text(allowed));
  }
  if (csv) write_file(*csv, csv_text(rows));
}

}  // namespace abft
