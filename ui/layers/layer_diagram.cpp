#include "ui/layers/layer_diagram.h"

#include "engine/common/text.h"
#include "engine/figure/curve_chart.h"
#include "ui/plots/chart_drawing.h"
#include "ui/plots/plot.h"
#include "ui/text.h"

namespace abft {

LayerDiagram::LayerDiagram(Session& session) : session_(session) {
  setObjectName("diagram");
  setAccessibleName("Diagram of the network");
  setFrameShape(QFrame::NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setAutoFillBackground(false);
  verticalScrollBar()->setSingleStep(20);
  const auto repaint = [this] { viewport()->update(); };
  connect(&session.selection, &LayerSelection::changed, this, repaint);
  connect(&session.measurements, &Measurements::changed, this, repaint);
  connect(&session.sources, &Sources::opening_ended, this, repaint);
  connect(&session.sources, &Sources::opened, this, [this] {
    unfolded_.clear();
    lay_out();
  });
}

void LayerDiagram::colour_by(Colouring colouring) {
  colouring_ = colouring;
  viewport()->update();
}

void LayerDiagram::lay_out() {
  // With room for a scroll bar, so that one coming or going changes nothing.
  places_ = {session_.sources.layers(), unfolded_, width() - verticalScrollBar()->sizeHint().width(),
             fontMetrics()};
  if (cursor_ >= places_.nodes.size()) cursor_ = 0;
  verticalScrollBar()->setRange(0, places_.height - viewport()->height());
  verticalScrollBar()->setPageStep(viewport()->height());
  viewport()->update();
  Q_EMIT laid_out();
}

// Overheads add up over a node's layers, and SDC rates are their mean.
LayerDiagram::Reading LayerDiagram::reading_of(const LayerIndices& layers) const {
  if (colouring_ == Colouring::method) {
    const Method method = session_.editor.settings_of(layers).method;
    const bool is_common = std::ranges::all_of(
        layers, [&](int layer) { return session_.editor.settings_of({layer}).method == method; });
    return is_common ? Reading{qt(info_of(method).name), 1, style_of(method).colour}
                     : Reading{"mixed", 1, style_of(std::nullopt).colour};
  }
  const Snapshot& results = session_.measurements.results();
  double value = 0;
  for (const int layer : layers) {
    const CurvePoint* alone = results.vulnerability.at(layer);
    if (colouring_ == Colouring::overhead ? layer >= std::ssize(results.current.layers) : !alone)
      return {"…"};
    value += colouring_ == Colouring::overhead
                 ? results.current.cost.share(results.current.layers[layer].cost.extra().total())
                 : alone->measures[Role::sdc_rate].value / static_cast<double>(layers.size());
  }
  return {qt(percent_text(value, value < 0.1 ? 2 : 1)), value,
          colouring_ == Colouring::overhead ? chart::kSky : chart::kOrange};
}

void LayerDiagram::paint_frames(QPainter& painter) const {
  const QPalette colours = QApplication::palette();
  for (const DiagramLayout::Frame& frame : places_.frames) {
    if (frame.title.isEmpty()) continue;
    painter.setPen(colours.color(QPalette::Mid));
    painter.setBrush(colours.window());
    // A folded block looks like a pile.
    for (int behind = std::min(frame.repeats - 1, 2); behind >= 0; --behind)
      painter.drawRoundedRect(QRectF(frame.box).translated(2.5 * behind + 0.5, 2.5 * behind + 0.5), 5, 5);
    painter.setPen(colours.color(frame.can_fold ? QPalette::Link : QPalette::PlaceholderText));
    painter.drawText(frame.box.adjusted(5, 3, 0, 0), Qt::AlignTop, frame.title);
  }
  painter.setPen(QPen(colours.color(QPalette::PlaceholderText), 1.2));
  for (std::size_t next = 1; next < places_.nodes.size(); ++next) {
    const QRect from = places_.nodes[next - 1].box;
    const QRect to = places_.nodes[next].box;
    const QPointF tip(to.left() - 1, to.center().y() + 0.5);
    painter.drawLine(QPointF(from.top() == to.top() ? from.right() + 1 : 0, tip.y()), tip);
    painter.drawPolyline(QPolygonF{tip + QPointF(-4, -3), tip, tip + QPointF(-4, 3)});
  }
}

void LayerDiagram::paint_node(QPainter& painter, std::size_t index, const Reading& reading,
                              double largest) const {
  const DiagramLayout::Node& node = places_.nodes[index];
  const QPalette colours = QApplication::palette();
  const auto selected = std::ranges::count_if(
      node.layers, [&](int layer) { return std::ranges::binary_search(session_.selection.layers(), layer); });
  const QRectF box = QRectF(node.box).adjusted(0.5, 0.5, -0.5, -0.5);
  const double strongest = colouring_ == Colouring::method ? 0.3 : 0.6;
  painter.setPen(Qt::NoPen);
  painter.setBrush(colours.base());
  painter.drawRoundedRect(box, 4, 4);
  painter.setBrush(colour_of(
      {.colour = reading.colour, .opacity = largest > 0 ? strongest * reading.value / largest : 0}, colours));
  // A dashed edge says that only some of the repeats are selected.
  painter.setPen(selected == 0 ? QPen(colours.color(QPalette::PlaceholderText), 0.7)
                               : QPen(colours.text(), 2.5,
                                      selected == std::ssize(node.layers) ? Qt::SolidLine : Qt::DashLine));
  painter.drawRoundedRect(box, 4, 4);
  painter.setPen(colours.color(QPalette::Text));
  painter.drawText(
      box, Qt::AlignCenter,
      node.name + '\n' + fontMetrics().elidedText(reading.text, Qt::ElideRight, node.box.width() - 2));
  painter.setBrush(Qt::NoBrush);
  painter.setPen(QPen(colours.link(), 1, Qt::DotLine));
  if (hasFocus() && index == cursor_) painter.drawRoundedRect(box.adjusted(-3, -3, 3, 3), 6, 6);
  const bool has_own = std::ranges::any_of(node.layers, [&](int layer) {
    return session_.editor.config().layers.contains(session_.sources.layers()[layer].name);
  });
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor(chart::kRed));
  if (has_own) painter.drawEllipse(box.topRight() + QPointF(-1, 1), 4, 4);
}

void LayerDiagram::paintEvent(QPaintEvent* event) {
  QPainter painter(viewport());
  painter.setRenderHint(QPainter::Antialiasing);
  if (places_.nodes.empty())
    return painter.drawText(viewport()->rect(), Qt::AlignCenter, qt(waiting_notice(session_)));
  painter.translate(0, -verticalScrollBar()->value());
  paint_frames(painter);
  std::vector<Reading> readings;
  readings.reserve(places_.nodes.size());
  for (const DiagramLayout::Node& node : places_.nodes) readings.push_back(reading_of(node.layers));
  const double largest = std::ranges::max(readings, {}, &Reading::value).value;
  const QRect on_show = event->rect().translated(0, verticalScrollBar()->value()).adjusted(0, -5, 0, 5);
  for (std::size_t index = 0; index < readings.size(); ++index) {
    if (places_.nodes[index].box.intersects(on_show)) paint_node(painter, index, readings[index], largest);
  }
}

QPoint LayerDiagram::in_diagram(QPoint pixel) const {
  return pixel + QPoint(0, verticalScrollBar()->value());
}

std::optional<std::size_t> LayerDiagram::node_at(QPoint place) const {
  const auto found =
      std::ranges::find_if(places_.nodes, [&](const auto& node) { return node.box.contains(place); });
  return found == places_.nodes.end() ? std::nullopt
                                      : std::optional<std::size_t>(found - places_.nodes.begin());
}

QString LayerDiagram::description_of(const DiagramLayout::Node& node) const {
  const Layer& layer = session_.sources.layers()[node.layers.front()];
  constexpr std::array kMeanings{"of the network's operations go into checking this",
                                 "of answers change with unprotected faults in this layer alone", ""};
  return qt(layer.name) +
         (node.layers.size() > 1 ? QString(" and %1 more").arg(node.layers.size() - 1) : "") + '\n' +
         qt(layer.kind + ", M×K×N = " + size_text(layer.sizes())) + '\n' + reading_of(node.layers).text +
         ' ' + kMeanings.at(static_cast<std::size_t>(colouring_));
}

bool LayerDiagram::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
  const auto* hover = static_cast<QHelpEvent*>(event);
  const std::optional<std::size_t> node = node_at(in_diagram(hover->pos()));
  QToolTip::showText(hover->globalPos(), node ? plain_tooltip(description_of(places_.nodes[*node])) : "",
                     this);
  return true;
}

void LayerDiagram::toggle_fold(std::size_t frame) {
  const std::size_t block = places_.frames[frame].block;
  if (!places_.frames[frame].can_fold) return;
  if (unfolded_.erase(block) == 0) unfolded_.insert(block);
  lay_out();
}

void LayerDiagram::move_to(std::size_t node, Qt::KeyboardModifiers keys) {
  LayerIndices picked = places_.nodes[node].layers;
  if (keys.testFlag(Qt::ShiftModifier)) {
    std::set<int> all(session_.selection.layers().begin(), session_.selection.layers().end());
    for (std::size_t between = std::min(node, cursor_); between <= std::max(node, cursor_); ++between)
      all.insert(places_.nodes[between].layers.begin(), places_.nodes[between].layers.end());
    picked.assign(all.begin(), all.end());
  }
  cursor_ = node;
  session_.selection.pick(picked, keys == Qt::ControlModifier);
  const QRect row = places_.frames[places_.nodes[node].frame].box.adjusted(0, -8, 0, 8);
  verticalScrollBar()->setValue(
      std::min(std::max(verticalScrollBar()->value(), row.bottom() - viewport()->height()), row.top()));
  setAccessibleDescription(description_of(places_.nodes[node]));
  viewport()->update();
}

void LayerDiagram::mousePressEvent(QMouseEvent* event) {
  const QPoint place = in_diagram(event->pos());
  if (const std::optional<std::size_t> node = node_at(place)) return move_to(*node, event->modifiers());
  const auto frame = std::ranges::find_if(
      places_.frames, [&](const auto& one) { return one.can_fold && one.box.contains(place); });
  frame == places_.frames.end() ? session_.selection.select({}) : toggle_fold(frame - places_.frames.begin());
}

void LayerDiagram::keyPressEvent(QKeyEvent* event) {
  if (places_.nodes.empty()) return;
  const bool has_selection = !session_.selection.layers().empty();
  const Qt::KeyboardModifiers keys = event->modifiers() & Qt::ShiftModifier;
  switch (event->key()) {
    case Qt::Key_Right:
      return move_to(std::min(cursor_ + (has_selection ? 1 : 0), places_.nodes.size() - 1), keys);
    case Qt::Key_Left:
      return move_to(std::max<std::size_t>(cursor_, 1) - 1, keys);
    case Qt::Key_Space:
    case Qt::Key_Return:
      return toggle_fold(places_.nodes[cursor_].frame);
    case Qt::Key_Escape:
      return session_.selection.select({});
    case Qt::Key_Delete:
      return session_.editor.reset(session_.selection.layers());
    default:
      QAbstractScrollArea::keyPressEvent(event);
  }
}

}  // namespace abft
