#include "ui/views/network_view.h"

#include "engine/figure/ticks.h"
#include "engine/measures/figure_text.h"
#include "ui/plots/layer_plot.h"
#include "ui/plots/legend.h"

namespace abft {
namespace {

chart::Style faded_if(bool stale, std::uint32_t colour) {
  return {.colour = colour, .opacity = stale ? 0.3 : 1};
}

class SpendingPlot final : public LayerPlot {
 public:
  explicit SpendingPlot(Session& session) : LayerPlot(session, "spending_plot", "Overhead by layer") {}

 private:
  void describe_layers(chart::Chart& chart) override {
    const Result& result = session_.measurements.results().current;
    const bool stale = session_.measurements.current_is_stale();
    chart.y = {"Overhead (% of network)", {0, 1e-3}};
    chart::Series detection{"detection", faded_if(stale, chart::kSky), chart::Form::bars};
    chart::Series recovery{"recovery", faded_if(stale, chart::kBlue), chart::Form::stacked_bars};
    for (double place = 0; const LayerResult& layer : result.layers) {
      detection.points.push_back({place, 100 * result.cost.share(layer.cost.detection.total())});
      recovery.points.push_back({place++, 100 * result.cost.share(layer.cost.recovery.total())});
      chart.y.range.include(108 * result.cost.share(layer.cost.extra().total()));
    }
    chart.series = {detection, recovery};
    if (result.samples == 0) chart.notice = waiting_notice(session_);
    add_runs(chart, [](const Run& run, std::size_t layer) {
      const Result& own = run.results.current;
      return layer < own.layers.size() ? 100 * own.cost.share(own.layers[layer].cost.extra().total()) : NAN;
    });
  }
};

class LossPlot final : public LayerPlot {
 public:
  explicit LossPlot(Session& session) : LayerPlot(session, "loss_plot", "Drop by layer") {}

 private:
  void describe_layers(chart::Chart& chart) override {
    const Snapshot& results = session_.measurements.results();
    chart.y = {plotted_title(session_.measurements.task()[Role::drop]), {0, 0.5}};
    if (results.over != Over::layer || results.curves.empty() || results.curves.front().samples() == 0) {
      chart.notice = waiting_notice(session_);
      return;
    }
    const Curve& curve = results.curves.front();
    chart::Series& bars = chart.series.emplace_back(
        "with faults in this layer alone", faded_if(session_.measurements.is_stale(curve), chart::kRed),
        chart::Form::bars);
    for (const CurvePoint& point : curve.points) {
      const auto& [drop, low, high] = point.measures[Role::drop];
      bars.points.push_back({point.x, 100 * drop, 100 * low, 100 * high});
      for (const double end : {low, high}) chart.y.range.include(105 * std::clamp(end, -1.0, 1.0));
    }
    add_runs(chart, [](const Run& run, std::size_t layer) {
      const CurvePoint* point = run.results.over == Over::layer && !run.results.curves.empty()
                                    ? run.results.curves.front().at(static_cast<double>(layer))
                                    : nullptr;
      return point ? 100 * point->measures[Role::drop].value : NAN;
    });
  }
};

class DeviationOverview final : public LayerPlot {
 public:
  explicit DeviationOverview(Session& session) : LayerPlot(session, "deviation_plot", "MSD by layer") {}

 private:
  // A cell for each decade, of which the last two are 1e12 and over, and what is not finite.
  static constexpr int kCells = 26;
  static constexpr double kBottom = Histogram::kLowestDecade + 0.5;
  static constexpr double kTop = kBottom + kCells - 1;

  void describe_layers(chart::Chart& chart) override {
    const Result& result = session_.measurements.results().current;
    chart.y = {.title = "MSD", .range = {-9, kTop + 0.5}, .meaning = [](double at) {
                 return at > kTop - 0.25 ? chart::Value("Inf, NaN") : chart::Value(std::pow(10, at));
               }};
    for (int decade = -8; decade < kTop - 1; decade += 4)
      chart.y.ticks.push_back({static_cast<double>(decade), chart::power_text(std::pow(10, decade))});
    chart.y.ticks.push_back({kTop, "NaN, ∞"});
    const auto layers = static_cast<int>(result.surveys.size());
    chart::ColourMap& map =
        chart.map.emplace("within half a decade", chart::Scale{"GEMMs (%)", {0.01, 100}, true}, layers,
                          kCells, chart::Point{0, kBottom}, std::vector<double>(Index{layers} * kCells));
    chart::Series t1{"T1", faded_if(session_.measurements.current_is_stale(), chart::kRed),
                     chart::Form::steps};
    for (int layer = 0; layer < layers; ++layer) {
      const Histogram& histogram = result.surveys[layer].msd;
      std::array<Count, kCells> counts{};
      for (int bin = 0; bin < Histogram::kFiniteBins; ++bin)
        counts.at(std::max(bin - 1, 0) / Histogram::kBinsPerDecade) += histogram.finite[bin];
      counts.back() = histogram.non_finite;
      const auto all = static_cast<double>(std::reduce(counts.begin(), counts.end()));
      for (int cell = 0; cell < kCells; ++cell)
        map.at(layer, cell) = counts.at(cell) > 0 ? 100 * static_cast<double>(counts.at(cell)) / all : NAN;
      const Protection in_force = protection_for(
          effective(session_.editor.settings_of({layer}), session_.sources.layers()[layer].shape),
          result.layers[layer].calibration.value_or(Calibration()));
      t1.points.push_back(
          {static_cast<double>(layer),
           in_force.checksums ? std::log10(std::clamp(in_force.gemm_threshold, 1e-12, 1e12)) : NAN});
    }
    chart.series = {t1};
    if (result.samples == 0 || layers == 0) chart.notice = waiting_notice(session_);
  }
};

}  // namespace

QWidget* make_network_view(Session& session) {
  return with_legend({new SpendingPlot(session), new LossPlot(session)});
}

QWidget* make_deviation_overview(Session& session) { return with_legend({new DeviationOverview(session)}); }

}  // namespace abft
