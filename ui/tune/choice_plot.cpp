#include "ui/tune/choice_plot.h"

namespace abft {

ChoicePlot::ChoicePlot(Session& session, const TrialLog& log)
    : LayerPlot(session, "choice_plot", "Settings by layer"), log_(log) {
  connect(&log, &TrialLog::changed, this, &Plot::redraw_soon);
}

void ChoicePlot::describe_layers(chart::Chart& chart) {
  using chart::Marker;
  constexpr double kBottom = 0.008;
  const std::span<const Layer> layers = session_.sources.layers();
  chart.y = {"σ, block or range", {kBottom, 128}, true};
  for (const auto& [name, style] :
       {std::pair{"T1", chart::Style{chart::kBlue, Marker::disc}},
        {"T2", {.colour = chart::kRed, .marker = Marker::triangle, .size = 9}},
        {"block", {.colour = chart::kGreen, .marker = Marker::square, .size = 11}},
        {"range", {.colour = chart::kPink, .marker = Marker::diamond, .size = 9}},
        {"no checksums", {chart::kGrey, Marker::cross}}})
    chart.series.push_back({name, style, chart::Form::points});
  const std::optional<std::size_t> trial = log_.on_show();
  if (!trial) chart.notice = "The settings of the best trial appear here.";
  const Config config = trial ? log_.config_of(*trial) : Config();
  for (std::size_t index = 0; trial && index < layers.size(); ++index) {
    const EffectiveSettings settings = effective(config.settings_of(layers[index].name), layers[index].shape);
    for (std::size_t series = 0;
         const double value : {settings.t1.value, settings.t2.value, static_cast<double>(settings.block),
                               settings.range, settings.checksums ? 0 : 1.5 * kBottom}) {
      if (value > 0) chart.series[series].points.push_back({static_cast<double>(index), value});
      chart.y.range.high = std::max(chart.y.range.high, 2 * value);
      ++series;
    }
  }
}

}  // namespace abft
