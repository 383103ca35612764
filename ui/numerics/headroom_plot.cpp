#include "ui/numerics/headroom_plot.h"

#include "ui/plots/layer_plot.h"

namespace abft {
namespace {

class HeadroomPlot final : public LayerPlot {
 public:
  explicit HeadroomPlot(Session& session)
      : LayerPlot(session, "headroom_plot", "Threshold ÷ largest round-off") {
    use_log_scale(*yAxis);
    add_legend();
  }

 private:
  void draw_layers() override {
    const Result& result = session_.measurements.results().current;
    QCPGraph* t1 = add_series("T1", QColor(0x0072B2), QCPScatterStyle::ssDisc);
    QCPGraph* t2 = add_series("T2", QColor(0xD55E00), QCPScatterStyle::ssTriangle, 9);
    double top = 100;
    for (std::size_t layer = 0; layer < result.layers.size(); ++layer) {
      const Calibration calibration = result.layers[layer].calibration.value_or(Calibration());
      const Protection in_force =
          protection_for(effective(result.config.settings_of(session_.sources.layers()[layer].name),
                                   session_.sources.layers()[layer].shape),
                         calibration);
      for (const auto& [series, ratio] :
           {std::pair{t1, in_force.gemm_threshold / calibration.peaks.gemm_deviation},
            std::pair{t2, in_force.line_threshold / calibration.peaks.line_deviation}}) {
        if (!in_force.checksums || !std::isfinite(ratio)) continue;
        series->addData(static_cast<double>(layer), ratio);
        top = std::max(top, ratio);
      }
    }
    yAxis->setRange(1, 10 * top);
    add_level("the floor: no threshold acts below it", Calibration::kFloorFactor, Qt::DashLine,
              Qt::AlignLeft);
    if (t1->dataCount() == 0)
      add_notice(result.samples == 0 ? "Measuring…" : "No layer has both checksums and round-off.");
  }
};

}  // namespace

QWidget* make_headroom_plot(Session& session) { return new HeadroomPlot(session); }

}  // namespace abft
