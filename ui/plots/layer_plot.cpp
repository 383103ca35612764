#include "ui/plots/layer_plot.h"

#include "engine/figure/curve_chart.h"
#include "ui/text.h"

namespace abft {

LayerPlot::LayerPlot(Session& session, const QString& name, const QString& accessible_name)
    : Plot(session, name, accessible_name) {
  connect(&session.selection, &LayerSelection::changed, this, &Plot::redraw_soon);
  connect(this, &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) { select_at(*event); });
}

void LayerPlot::select_at(const QMouseEvent& event) {
  const auto layers = static_cast<int>(session_.sources.layers().size());
  if (event.button() != Qt::LeftButton || layers == 0 || !axisRect()->rect().contains(event.pos())) return;
  session_.selection.pick({std::clamp(qRound(xAxis->pixelToCoord(event.position().x())), 0, layers - 1)},
                          event.modifiers().testFlag(Qt::ControlModifier));
}

void LayerPlot::add_runs(chart::Chart& chart,
                         const std::function<double(const Run&, std::size_t)>& figure_of) const {
  const std::span<const Layer> layers = session_.sources.layers();
  for (std::size_t place = 0; const Run& run : session_.runs.all()) {
    chart::Series series{label_of(run), style_of_run(place++), chart::Form::points};
    for (std::size_t own = 0; run.is_shown && own < run.layer_names.size(); ++own) {
      const auto same = std::ranges::find(layers, run.layer_names[own], &Layer::name);
      const double figure = figure_of(run, own);
      if (same == layers.end() || std::isnan(figure)) continue;
      series.points.push_back({static_cast<double>(same - layers.begin()), figure});
      chart.y.range.include(1.08 * figure);
    }
    chart.series.push_back(std::move(series));
  }
}

chart::Chart LayerPlot::describe() {
  if (!session_.sources.evaluator()) return {.x = {"Layer"}, .notice = waiting_notice(session_)};
  const std::vector<std::string> names = session_.sources.evaluator()->subject().info().layer_names();
  const auto count = static_cast<int>(names.size());
  chart::Chart chart{
      .x = {
          .title = "Layer", .range = {-0.5, count - 0.5}, .has_long_ticks = true, .meaning = [=](double at) {
            return names[std::clamp(qRound(at), 0, count - 1)];
          }}};
  for (double place = 0; const std::string& name : names)
    chart.x.ticks.push_back(
        {place++, fontMetrics().elidedText(qt(name), Qt::ElideMiddle, 130).toStdString()});
  describe_layers(chart);
  // Bars grow from 0, so a mark needs one to each side.
  for (const double end :
       {chart.y.range.high, chart.y.is_logarithmic ? 0 : std::min(chart.y.range.low, 0.0)}) {
    chart::Series marks{"", {.opacity = 0.13}, chart::Form::bars, {}, chart::Purpose::cursor, 1};
    for (const int layer : session_.selection.layers())
      marks.points.push_back({static_cast<double>(layer), end});
    if (end != 0) chart.series.push_back(std::move(marks));
  }
  return chart;
}

}  // namespace abft
