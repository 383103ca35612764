#include "ui/explore/network_view.h"

#include "ui/plots/layer_plot.h"
#include "ui/widgets.h"

namespace abft {
namespace {

QColor faded_if(bool stale, QColor colour) {
  colour.setAlpha(stale ? 70 : 255);
  return colour;
}

class SpendingPlot final : public LayerPlot {
 public:
  explicit SpendingPlot(Session& session) : LayerPlot(session, "spending_plot", "Overhead (% of network)") {
    add_legend();
  }

 private:
  void draw_layers() override {
    const Result& result = session_.measurements.results().current;
    const bool stale = session_.measurements.current_is_stale();
    QCPBars* detection = add_bars("detection", {faded_if(stale, 0x56B4E9), Qt::Dense4Pattern});
    QCPBars* recovery = add_bars("recovery", faded_if(stale, 0x0072B2));
    recovery->moveAbove(detection);
    double top = 0;
    for (double place = 0; const LayerResult& layer : result.layers) {
      detection->addData(place, 100 * result.cost.share(layer.cost.detection.total()));
      recovery->addData(place++, 100 * result.cost.share(layer.cost.recovery.total()));
      top = std::max(top, 100 * result.cost.share(layer.cost.extra().total()));
    }
    yAxis->setRange(0, top > 0 ? 1.08 * top : 1);
  }
};

class LossPlot final : public LayerPlot {
 public:
  explicit LossPlot(Session& session) : LayerPlot(session, "loss_plot", "Drop (points)") { add_legend(); }

 private:
  void draw_layers() override {
    const Snapshot& results = session_.measurements.results();
    yAxis->setRange(-1, 1);
    if (results.over != Over::layer || results.curves.empty() || results.curves.front().samples() == 0)
      return add_notice("Measuring each layer's faults by themselves…");
    const Curve& curve = results.curves.front();
    QCPBars* bars = add_bars("with faults in this layer alone",
                             faded_if(session_.measurements.is_stale(curve), 0xD55E00));
    auto* intervals = new QCPErrorBars(xAxis, yAxis);
    intervals->setDataPlottable(bars);
    intervals->setPen(ink(110));
    intervals->setWhiskerWidth(0);
    intervals->setSymbolGap(0);
    intervals->removeFromLegend();
    QCPRange range(0, 0.5);
    for (const CurvePoint& point : curve.points) {
      const auto& [drop, low, high] = point.measures[Role::drop];
      bars->addData(point.x, 100 * drop);
      intervals->addData(100 * (drop - low), 100 * (high - drop));
      range.expand({100 * low, 100 * high});
    }
    yAxis->setRange(range * 1.05);
  }
};

class DeviationOverview final : public LayerPlot {
 public:
  explicit DeviationOverview(Session& session) : LayerPlot(session, "overview_plot", "MSD") {
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (int decade = -8; decade < kTop - 1; decade += 4)
      ticker->addTick(decade, decade == 0 ? "1" : QString("1e%1").arg(decade));
    ticker->addTick(kTop, "Inf, NaN");
    yAxis->setTicker(ticker);
    add_legend();
  }

 private:
  // A cell for each decade, of which the last two are 1e12 and over, and what is not finite.
  static constexpr int kCells = 26;
  static constexpr double kBottom = Histogram::kLowestDecade + 0.5;
  static constexpr double kTop = kBottom + kCells - 1;

  QVariant value_at(const QCPAxis& axis, double coordinate) const override {
    if (&axis != yAxis) return LayerPlot::value_at(axis, coordinate);
    return coordinate > kTop - 0.25 ? QVariant("Inf, NaN") : QVariant(std::pow(10, coordinate));
  }

  void draw_layers() override {
    const Result& result = session_.measurements.results().current;
    QCPColorMap* map = add_colour_map("GEMMs (%)", true);
    QCPGraph* t1 = add_series("T1", faded_if(session_.measurements.current_is_stale(), 0xD55E00),
                              QCPScatterStyle::ssNone);
    t1->setLineStyle(QCPGraph::lsStepCenter);
    yAxis->setRange(-9, kTop + 0.5);
    if (result.samples == 0) return;
    const auto layers = static_cast<int>(result.surveys.size());
    map->setName("within half a decade");
    map->data()->setSize(layers, kCells);
    map->data()->setRange({0, layers - 1.0}, {kBottom, kTop});
    map->setDataRange({0.01, 100});
    for (int layer = 0; layer < layers; ++layer) {
      const Histogram& histogram = result.surveys[layer].msd;
      std::array<Count, kCells> counts{};
      for (int bin = 0; bin < Histogram::kFiniteBins; ++bin)
        counts.at(std::max(bin - 1, 0) / Histogram::kBinsPerDecade) += histogram.finite[bin];
      counts.back() = histogram.non_finite;
      const auto all = static_cast<double>(std::reduce(counts.begin(), counts.end()));
      for (int cell = 0; cell < kCells; ++cell)
        map->data()->setCell(
            layer, cell, counts.at(cell) > 0 ? 100 * static_cast<double>(counts.at(cell)) / all : qQNaN());
      const Protection in_force = protection_for(
          effective(session_.editor.settings_of({layer}), session_.sources.layers()[layer].shape),
          result.layers[layer].calibration.value_or(Calibration()));
      t1->addData(
          layer, in_force.checksums ? std::log10(std::clamp(in_force.gemm_threshold, 1e-12, 1e12)) : qQNaN());
    }
  }
};

}  // namespace

QWidget* make_network_view(Session& session) {
  return stacked(QBoxLayout::LeftToRight, {{new SpendingPlot(session), 1}, {new LossPlot(session), 1}});
}

QWidget* make_deviation_overview(Session& session) { return new DeviationOverview(session); }

}  // namespace abft
