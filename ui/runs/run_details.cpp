#include "ui/runs/run_details.h"

#include <fmt/format.h>

#include "engine/common/text.h"
#include "engine/measures/figure_text.h"
#include "ui/text.h"

namespace abft {

std::vector<std::string> figures_of(const Run& run, const Run* now) {
  const Result& own = run.results.current;
  if (own.samples == 0) return {"", "", "", ""};
  const auto values_of = [](const Result& result) {
    return std::array{result.measures[Role::quality].value, result.measures[Role::drop].value,
                      result.overhead.value};
  };
  const TaskInfo& task = *own.measures.task;
  const bool is_comparable = now && now->results.current.samples > 0 && now->revision == run.revision &&
                             now->results.current.measures.task->has_perplexity() == task.has_perplexity();
  std::vector<std::string> row{grouped_text(own.samples)};
  for (std::size_t index = 0; const double value : values_of(own)) {
    row.push_back(index == 0                ? quality_text(task, value)
                  : value > 1 && index == 1 ? drop_text(value)
                                            : percent_text(value));
    const double change = !is_comparable ? 0
                                         : (index == 0 ? plotted_factor(task[Role::quality]) : 100) *
                                               (values_of(now->results.current).at(index) - value);
    if (is_comparable)
      row.back() += std::abs(change) < 1e4 ? fmt::format(" (now {:+.2f})", change)
                                           : fmt::format(" (now {:+.1e})", change);
    ++index;
  }
  return row;
}

Rows differences_between(const Run& kept, const Run& now) {
  Rows rows{{"Differs in", "This run", "Now"}};
  const auto compare = [&](const std::string& name, const std::string& then, const std::string& current) {
    if (then != current) rows.push_back({name, then, current});
  };
  const Config& before = kept.results.current.config;
  const Config& after = now.results.current.config;
  compare("Engine revision", std::to_string(kept.revision), std::to_string(now.revision));
  compare("Model", kept.from.model.name, now.from.model.name);
  compare("Data", kept.from.data, now.from.data);
  compare("Seed", std::to_string(before.seed), std::to_string(after.seed));
  for (const Field field : kFields)
    compare("Default " + title_of(field).toStdString(), get(before.defaults, field),
            get(after.defaults, field));
  std::set<std::pair<std::string, Field>> own;
  for (const Config* config : {&before, &after}) {
    for (const auto& [layer, overrides] : config->layers) {
      for (const auto& [field, text] : overrides) own.emplace(layer, field);
    }
  }
  for (const auto& [layer, field] : own)
    compare(layer + ' ' + title_of(field).toStdString(), get(before.settings_of(layer), field),
            get(after.settings_of(layer), field));
  return rows;
}

Rows points_of(const Run& printed) {
  constexpr std::array kRoles{Role::quality, Role::drop, Role::sdc_rate};
  const TaskInfo& task = *printed.results.current.measures.task;
  const auto axis = std::min(static_cast<std::size_t>(printed.results.over), kSweptFields.size() - 1);
  Rows rows{{"Method", info_of(kSweptFields.at(axis)).title, capitalised(task.samples)}};
  for (const Role role : kRoles) rows.back().emplace_back(task[role].title);
  rows.back().emplace_back("Overhead");
  const auto add_cell = [&](const std::string& value, const std::string& interval) {
    rows.back().push_back(interval.empty() ? value : value + " (" + interval + ')');
  };
  for (const Curve& curve : printed.results.curves) {
    for (const CurvePoint& point : curve.points) {
      rows.push_back({curve.name(), exact_text(point.x), grouped_text(point.samples)});
      for (const Role role : kRoles)
        add_cell(value_text(task[role], point.measures[role]),
                 interval_text(task[role], point.measures[role]));
      add_cell(percent_text(point.overhead.value), interval_text(point.overhead.low, point.overhead.high));
    }
  }
  return rows;
}

}  // namespace abft
