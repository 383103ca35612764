#include "ui/numerics/headroom_plot.h"

#include "ui/plots/layer_plot.h"
#include "ui/plots/legend.h"

namespace abft {
namespace {

class HeadroomPlot final : public LayerPlot {
 public:
  explicit HeadroomPlot(Session& session) : LayerPlot(session, "headroom_plot", "Headroom by layer") {}

 private:
  void describe_layers(chart::Chart& chart) override {
    const Result& result = session_.measurements.results().current;
    chart::Series t1{"T1", {chart::kBlue, chart::Marker::disc}, chart::Form::points};
    chart::Series t2{
        "T2", {.colour = chart::kRed, .marker = chart::Marker::triangle, .size = 9}, chart::Form::points};
    chart.y = {"Threshold ÷ largest round-off", {1, 1000}, true};
    for (std::size_t layer = 0; layer < result.layers.size(); ++layer) {
      const Calibration calibration = result.layers[layer].calibration.value_or(Calibration());
      const Protection in_force =
          protection_for(effective(result.config.settings_of(session_.sources.layers()[layer].name),
                                   session_.sources.layers()[layer].shape),
                         calibration);
      for (const auto& [series, ratio] :
           {std::pair{&t1, in_force.gemm_threshold / calibration.peaks.gemm_deviation},
            std::pair{&t2, in_force.line_threshold / calibration.peaks.line_deviation}}) {
        if (!in_force.checksums || !std::isfinite(ratio)) continue;
        series->points.push_back({static_cast<double>(layer), ratio});
        chart.y.range.include(10 * ratio);
      }
    }
    chart.series = {t1, t2};
    chart.guides.push_back(
        {.at = Calibration::kFloorFactor, .text = "the floor: no threshold acts below it"});
    if (t1.points.empty())
      chart.notice =
          result.samples == 0 ? waiting_notice(session_) : "No layer has both checksums and round-off.";
  }
};

}  // namespace

QWidget* make_headroom_plot(Session& session) { return with_legend({new HeadroomPlot(session)}); }

}  // namespace abft
