#include "ui/views/heat_map.h"

#include "engine/measures/figure_text.h"
#include "engine/results/report.h"
#include "ui/plots/legend.h"

namespace abft {
namespace {

constexpr int kSide = kHeatMapThresholds.size();

// Cells are at whole coordinates, and their thresholds rise by the same factor.
double threshold_at(double coordinate) {
  return kHeatMapThresholds[0] * std::pow(kHeatMapThresholds[1] / kHeatMapThresholds[0], coordinate);
}

class HeatMap final : public Plot {
 public:
  HeatMap(Session& session, const QString& name, std::optional<Role> role)
      : Plot(session, name, role ? "Quality by T1 and T2" : "Overhead by T1 and T2"), role_(role) {}

 private:
  chart::Chart describe() override {
    const Snapshot& results = session_.measurements.results();
    const TaskInfo& task = *results.current.measures.task;
    chart::Scale scale{
        .title = "T1 of all layers (σ)", .range = {-0.5, kSide - 0.5}, .meaning = threshold_at};
    for (int cell = 0; cell < kSide; ++cell)
      scale.ticks.push_back({static_cast<double>(cell), rounded_text(threshold_at(cell), 2 + cell)});
    chart::Chart chart{scale, scale};
    chart.y.title = "T2 of all layers (σ)";
    chart::ColourMap& map = chart.map.emplace();
    map.scale.title = role_ ? plotted_title(task[*role_]) : "Overhead (%)";
    if (results.over != Over::thresholds || results.curves.empty() || results.curves.front().samples() == 0) {
      chart.notice = waiting_notice(session_);
      return chart;
    }
    const Curve& curve = results.curves.front();
    chart.heading = method_text(session_.editor.config(), session_.sources.evaluator()->subject().info()) +
                    ", on " + grouped_text(curve.samples()) + ' ' + std::string(task.samples);
    map = {chart.heading,
           {map.scale.title, {INFINITY, -INFINITY}},
           kSide,
           kSide,
           {},
           std::vector<double>(std::size_t{kSide} * kSide),
           true};
    for (int index = 0; const CurvePoint& point :
                        std::span(curve.points).first(std::min(curve.points.size(), map.cells.size()))) {
      const auto [row, column] = std::div(index++, kSide);
      const double value = map.at(column, row) =
          role_ ? plotted_factor(task[*role_]) * point.measures[*role_].value : 100 * point.overhead.value;
      // A ruined model's perplexity would leave all others one colour.
      const double highest =
          role_ && task.has_perplexity() ? 2 * point.measures[Role::clean_quality].value : INFINITY;
      for (const double room : {-0.05, 0.05}) map.scale.range.include(std::min(value, highest) + room);
    }
    if (session_.measurements.is_stale(curve)) chart.notice = waiting_notice(session_);
    return chart;
  }

  std::optional<Role> role_;  // Unset for the overhead.
};

}  // namespace

QWidget* make_heat_maps(Session& session) {
  return with_legend({new HeatMap(session, "accuracy_map", Role::quality),
                      new HeatMap(session, "overhead_map", std::nullopt)});
}

}  // namespace abft
