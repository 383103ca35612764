#include "ui/tune/choice_plot.h"

#include "ui/text.h"

namespace abft {

ChoicePlot::ChoicePlot(Session& session, const TrialLog& log)
    : LayerPlot(session, "choice_plot", "Multiples of σ, block or range"), log_(log) {
  use_log_scale(*yAxis);
  add_legend();
  connect(&log, &TrialLog::changed, this, &Plot::redraw_soon);
}

void ChoicePlot::draw_layers() {
  constexpr double kBottom = 0.008;
  const std::span<const Layer> layers = session_.sources.layers();
  QCPGraph* t1 = add_series("T1", QColor(0x0072B2), QCPScatterStyle::ssDisc);
  QCPGraph* t2 = add_series("T2", QColor(0xD55E00), QCPScatterStyle::ssTriangle, 9);
  QCPGraph* block = add_series("block, if any", QColor(0x009E73), QCPScatterStyle::ssSquare, 11);
  QCPGraph* range = add_series("range", QColor(0xCC79A7), QCPScatterStyle::ssDiamond, 9);
  QCPGraph* unchecked = add_series("no checksums", QColor(0x999999), QCPScatterStyle::ssCross);
  const std::optional<std::size_t> trial = log_.on_show();
  const Config config = trial ? log_.config_of(*trial) : Config();
  double top = 64;
  for (std::size_t index = 0; trial && index < layers.size(); ++index) {
    const auto place = static_cast<double>(index);
    const EffectiveSettings settings = effective(config.settings_of(layers[index].name), layers[index].shape);
    if (!settings.checksums) unchecked->addData(place, 1.3 * kBottom);
    for (const auto& [series, value] :
         {std::pair{t1, settings.t1.value}, std::pair{t2, settings.t2.value},
          std::pair{range, settings.range}, std::pair{block, static_cast<double>(settings.block)}}) {
      if (value > 0) series->addData(place, value);
      top = std::max(top, value);
    }
  }
  for (const QCPGraph* series : {t1, t2, block, range, unchecked}) {
    if (series->dataCount() == 0) series->removeFromLegend();
  }
  yAxis->setRange(kBottom, 2 * top);
}

}  // namespace abft
