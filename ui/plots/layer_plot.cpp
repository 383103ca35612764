#include "ui/plots/layer_plot.h"

#include "ui/text.h"

namespace abft {

LayerPlot::LayerPlot(Session& session, const QString& name, const QString& y_title)
    : Plot(session, name, "Layer", y_title) {
  xAxis->setTickLabelRotation(-30);
  xAxis->grid()->setVisible(false);
  axisRect()->setMinimumMargins(axisRect()->minimumMargins() +
                                QMargins(105, 0, 0, 0));  // For the first name.
  connect(&session.selection, &LayerSelection::changed, this, &Plot::redraw_soon);
  connect(this, &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) { select_at(*event); });
}

int LayerPlot::layer_at(double coordinate) const {
  return std::clamp(qRound(coordinate), 0, static_cast<int>(session_.sources.layers().size()) - 1);
}

QVariant LayerPlot::value_at(const QCPAxis& axis, double coordinate) const {
  if (&axis != xAxis || session_.sources.layers().empty()) return coordinate;
  return qt(session_.sources.layers()[layer_at(coordinate)].name);
}

void LayerPlot::select_at(const QMouseEvent& event) {
  if (event.button() != Qt::LeftButton || session_.sources.layers().empty() ||
      !axisRect()->rect().contains(event.pos()))
    return;
  const int layer = layer_at(xAxis->pixelToCoord(event.position().x()));
  LayerIndices targets =
      event.modifiers().testFlag(Qt::ControlModifier) ? session_.selection.layers() : LayerIndices();
  if (std::erase(targets, layer) == 0) targets.push_back(layer);
  session_.selection.select(targets);
}

QCPBars* LayerPlot::add_bars(const QString& name, const QBrush& brush) {
  auto* bars = new QCPBars(xAxis, yAxis);
  bars->setName(name);
  bars->setPen(Qt::NoPen);
  bars->setBrush(brush);
  bars->setWidth(0.8);
  bars->setStackingGap(0);
  return bars;
}

void LayerPlot::rebuild() {
  const std::span<const Layer> layers = session_.sources.layers();
  if (layers.empty()) return;
  const auto names = QSharedPointer<QCPAxisTickerText>::create();
  const auto apart = divide_up<std::size_t>(layers.size(), std::max(width() / 48, 1));
  for (std::size_t index = 0; index < layers.size(); index += apart)
    names->addTick(static_cast<double>(index),
                   fontMetrics().elidedText(qt(layers[index].name), Qt::ElideMiddle, 130));
  xAxis->setTicker(names);
  xAxis->setRange(-0.5, static_cast<double>(layers.size()) - 0.5);
  draw_layers();
  for (const int layer : is_for_paper() ? LayerIndices() : session_.selection.layers()) {
    auto* mark = new QCPItemRect(this);
    mark->setPen(Qt::NoPen);
    mark->setBrush(ink(36));
    for (const auto& [corner, side] : {std::pair{mark->topLeft, 0.0}, std::pair{mark->bottomRight, 1.0}}) {
      corner->setTypeY(QCPItemPosition::ptAxisRectRatio);
      corner->setCoords(layer - 0.5 + side, side);
    }
  }
}

}  // namespace abft
