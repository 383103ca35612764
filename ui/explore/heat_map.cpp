#include "ui/explore/heat_map.h"

#include "engine/common/text.h"
#include "engine/results/report.h"
#include "ui/plots/plot.h"
#include "ui/text.h"
#include "ui/widgets.h"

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
      : Plot(session, name, "T1 of all layers (σ)", "T2 of all layers (σ)"), role_(role) {
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (int cell = 0; cell < kSide; ++cell) ticker->addTick(cell, qt(rounded_text(threshold_at(cell), 3)));
    for (QCPAxis* axis : {xAxis, yAxis}) axis->setTicker(ticker);
  }

 private:
  QVariant value_at(const QCPAxis& /*axis*/, double coordinate) const override {
    return threshold_at(coordinate);
  }

  void rebuild() override {
    const Snapshot& results = session_.measurements.results();
    QCPColorMap* map = add_colour_map(
        (role_ ? qt((*results.current.measures.task)[*role_].title) : "Overhead") + " (%)", false);
    for (QCPAxis* axis : {xAxis, yAxis}) axis->setRange(-0.5, kSide - 0.5);
    if (results.over != Over::thresholds || results.curves.empty() || results.curves.front().samples() == 0)
      return add_notice("Measuring…");
    const Curve& curve = results.curves.front();
    const auto value_of = [&](const CurvePoint& point) {
      return 100 * (role_ ? point.measures[*role_] : point.overhead).value;
    };
    const auto [lowest, highest] = std::ranges::minmax(curve.points, {}, value_of);
    const QCPRange range(value_of(lowest) - 0.05, value_of(highest) + 0.05);
    const QString method =
        qt(method_text(session_.editor.config(), session_.sources.evaluator()->subject().info()));
    map->setName(method + ", " + qt(grouped_text(curve.samples())) + ' ' +
                 qt(results.current.measures.task->samples));
    xAxis->setLabel("T1 of all layers (σ), with " + method);
    map->data()->setSize(kSide, kSide);
    map->data()->setRange({0, kSide - 1}, {0, kSide - 1});
    map->setDataRange(range);
    for (int index = 0; const CurvePoint& point : curve.points) {
      const auto [y, x] = std::div(index++, kSide);
      const double value = value_of(point);
      map->data()->setCell(x, y, value);
      QCPItemText* label = add_label(QString::number(value, 'f', 1), {}, Qt::AlignCenter,
                                     value > range.center() ? Qt::black : Qt::white);
      label->position->setType(QCPItemPosition::ptPlotCoords);
      label->position->setCoords(x, y);
    }
    if (session_.measurements.is_stale(curve)) add_notice("Measuring anew…");
  }

  std::optional<Role> role_;  // Unset for the overhead.
};

}  // namespace

QWidget* make_heat_maps(Session& session) {
  return stacked(QBoxLayout::LeftToRight, {{new HeatMap(session, "accuracy_map", Role::quality), 1},
                                           {new HeatMap(session, "overhead_map", std::nullopt), 1}});
}

}  // namespace abft
