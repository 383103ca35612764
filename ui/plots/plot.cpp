#include "ui/plots/plot.h"

#include "engine/common/text.h"
#include "ui/plots/plot_export.h"
#include "ui/text.h"

namespace abft {
namespace {

class PlainLogTicker final : public QCPAxisTickerLog {
  QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
    return qt(rounded_text(tick));
  }
};

// Plots take turns, one in each slot, so that no pass of the event loop pays for all four.
int milliseconds_until_turn() {
  constexpr qint64 kSlot = 10;
  static QDeadlineTimer last_turn(0);
  last_turn.setRemainingTime(last_turn.remainingTime() + kSlot);
  return static_cast<int>(last_turn.remainingTime());
}

// Viridis, which reads in grey too.
QCPColorGradient colour_gradient() {
  QCPColorGradient gradient;
  for (double stop = 0; const QRgb colour : {0x440154, 0x3B528B, 0x21918C, 0x5EC962, 0xFDE725})
    gradient.setColorStopAt(std::exchange(stop, stop + 0.25), colour);
  gradient.setNanHandling(QCPColorGradient::nhTransparent);
  return gradient;
}

}  // namespace

Plot::Plot(Session& session, const QString& name, const QString& x_title, const QString& y_title)
    : session_(session) {
  setObjectName(name);
  setAccessibleName("Plot of " + y_title + " against " + x_title);
  setMinimumSize(240, 110);
  setFocusPolicy(Qt::StrongFocus);
  setInteraction(QCP::iRangeDrag);
  xAxis->setLabel(x_title);
  yAxis->setLabel(y_title);
  axisRect()->setMinimumMargins({0, 8, 18, 0});
  legend->setBorderPen(Qt::NoPen);
  legend->setBrush(Qt::NoBrush);
  add_actions();
  apply_colours();
  connect(&session.measurements, &Measurements::changed, this, &Plot::redraw_soon);
  connect(&session.pins, &Pins::changed, this, &Plot::redraw_soon);
  connect(&session.sources, &Sources::opened, this, &Plot::reset_zoom);
}

void Plot::add_actions() {
  setContextMenuPolicy(Qt::ActionsContextMenu);
  const auto add = [this](const QString& text, const char* keys, const std::function<void()>& act) {
    QAction* action = addAction(text, QKeySequence(keys), this, act);
    action->setShortcutContext(Qt::WidgetShortcut);
    return action;
  };
  add("Zoom in", "+", [this] { zoom_by(0.7, axisRect()->center()); });
  add("Zoom out", "-", [this] { zoom_by(1 / 0.7, axisRect()->center()); });
  add("Reset zoom", "0", [this] { reset_zoom(); });
  for (QCPAxis* axis : {xAxis, yAxis}) {
    log_actions_[axis] =
        add(axis == xAxis ? "Logarithmic x" : "Logarithmic y", axis == xAxis ? "X" : "Y", [this, axis] {
          use_log_scale(*axis, axis->scaleType() == QCPAxis::stLinear);
          reset_zoom();
        });
    log_actions_[axis]->setCheckable(true);
  }
  add("Export as PNG, PDF or CSV…", "E",
      [this] { session_.messages.attempt([&] { ask_where_to_export(*this, session_); }); });
}

void Plot::apply_colours() {
  setBackground(paper());
  legend->setTextColor(ink());
  legend->setFont(font());
  QList<QCPAxis*> axes{xAxis, yAxis};
  if (colour_scale_) axes.push_back(colour_scale_->axis());
  for (QCPAxis* axis : axes) {
    axis->setBasePen(ink(150));
    axis->setTickPen(ink(150));
    axis->setSubTickPen(ink(80));
    axis->setLabelColor(ink());
    axis->setTickLabelColor(ink());
    axis->setLabelPadding(2);
    axis->setNumberFormat("g");  // "1e-8", as it is typed, rather than a power of ten.
    axis->grid()->setPen(QPen(ink(22), 0));
    axis->grid()->setZeroLinePen(Qt::NoPen);
  }
}

void Plot::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) redraw_soon();
}

void Plot::redraw_soon() {
  if (!isVisible() || std::exchange(waiting_, true)) return;
  QTimer::singleShot(milliseconds_until_turn(), Qt::PreciseTimer, this, [this] {
    waiting_ = false;
    redraw();
  });
}

void Plot::redraw() {
  clearPlottables();
  clearItems();
  apply_colours();
  rebuild();
  // An axis with its own tick labels, such as layers, has no other scale.
  for (const auto& [axis, action] : log_actions_)
    action->setEnabled(!axis->ticker().dynamicCast<QCPAxisTickerText>());
  if (zoom_) {
    xAxis->setRange(zoom_->first);
    yAxis->setRange(zoom_->second);
  }
  replot();
}

void Plot::as_for_paper(const std::function<void()>& print) {
  const auto restore = qScopeGuard([this, had_legend = legend->visible()] {
    for_paper_ = false;
    legend->setVisible(had_legend);
    redraw();
  });
  for_paper_ = true;
  redraw();
  print();
}

void Plot::zoom_by(double factor, QPointF centre) {
  xAxis->scaleRange(factor, xAxis->pixelToCoord(centre.x()));
  yAxis->scaleRange(factor, yAxis->pixelToCoord(centre.y()));
  zoom_ = {xAxis->range(), yAxis->range()};
  redraw_soon();
}

void Plot::reset_zoom() {
  zoom_.reset();
  redraw_soon();
}

void Plot::wheelEvent(QWheelEvent* event) {
  zoom_by(std::pow(0.85, event->angleDelta().y() / 120.0), event->position());
}

void Plot::mouseMoveEvent(QMouseEvent* event) {
  if (event->buttons() == Qt::NoButton) return show_readout(*event);
  if (!zoom_)
    return;  // Until then the plot shows all that there is, and a slip of the hand should not change that.
  QCustomPlot::mouseMoveEvent(event);
  zoom_ = {xAxis->range(), yAxis->range()};
}

QStringList Plot::titles() const {
  QStringList all{xAxis->label(), yAxis->label()};
  if (colour_scale_) all.push_back(colour_scale_->label());
  return all;
}

std::vector<Plot::Sample> Plot::samples() const {
  std::vector<Sample> all;
  for (QCPAbstractPlottable* series : mPlottables) {
    const auto add = [&](double x, double y, const QVariantList& more) {
      all.push_back({series->name(), QVariantList{value_at(*xAxis, x), value_at(*yAxis, y)} + more,
                     series->coordsToPixels(x, y), qobject_cast<QCPBars*>(series) != nullptr});
    };
    if (series->name().isEmpty()) continue;
    if (const auto* map = qobject_cast<QCPColorMap*>(series)) {
      QCPColorMapData& cells = *map->data();
      for (int index = 0; index < cells.keySize() * cells.valueSize(); ++index) {
        QPointF place;
        cells.cellToCoord(index / cells.valueSize(), index % cells.valueSize(), &place.rx(), &place.ry());
        const double value = cells.cell(index / cells.valueSize(), index % cells.valueSize());
        if (!std::isnan(value)) add(place.x(), place.y(), {value});
      }
    } else if (const QCPPlottableInterface1D* points = series->interface1D()) {
      for (int index = 0; index < points->dataCount(); ++index)
        add(points->dataMainKey(index), points->dataMainValue(index), {});
    }
  }
  return all;
}

void Plot::show_readout(const QMouseEvent& event) {
  const double reach = colour_scale_ ? 50 : 14;
  const auto distance = [&](const Sample& sample) {
    const QPointF apart = sample.pixel - event.position();
    return std::hypot(apart.x(), sample.fills_column ? apart.y() / height() : apart.y());
  };
  const std::vector<Sample> all = samples();
  // From the back, as later series lie on top.
  const auto nearest = std::ranges::min_element(all.rbegin(), all.rend(), {}, distance);
  if (nearest == all.rend() || !(distance(*nearest) <= reach) || !axisRect()->rect().contains(event.pos()))
    return QToolTip::hideText();
  QStringList lines{nearest->series};
  for (qsizetype index = 0; index < nearest->values.size(); ++index) {
    const QVariant& value = nearest->values[index];
    lines << titles().at(index) + ": " +
                 (value.typeId() == QMetaType::Double ? qt(rounded_text(value.toDouble(), 4))
                                                      : value.toString());
  }
  QToolTip::showText(event.globalPosition().toPoint(), plain_tooltip(lines.join('\n')), this);
}

QColor Plot::ink(int opacity) const {
  QColor colour = for_paper_ ? QColor(Qt::black) : palette().color(QPalette::Text);
  colour.setAlpha(opacity);
  return colour;
}

QColor Plot::paper() const { return for_paper_ ? QColor(Qt::white) : palette().color(QPalette::Base); }

void Plot::use_log_scale(QCPAxis& axis, bool logarithmic) {
  axis.setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  axis.setTicker(QSharedPointer<QCPAxisTicker>(logarithmic ? new PlainLogTicker : new QCPAxisTicker));
  if (log_actions_.contains(&axis)) log_actions_[&axis]->setChecked(logarithmic);
}

void Plot::add_legend() {
  plotLayout()->insertRow(0);
  plotLayout()->setRowSpacing(0);
  auto* row = new QCPLayoutGrid;
  plotLayout()->addElement(0, 0, row);
  plotLayout()->setRowStretchFactor(0, 1e-3);
  row->addElement(0, 0, new QCPLayoutElement(this));
  row->addElement(0, 1, legend);
  row->setColumnStretchFactor(1, 1e-3);
  legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
  legend->setIconSize(16, 16);
  legend->setVisible(true);
}

QCPColorMap* Plot::add_colour_map(const QString& title, bool logarithmic) {
  if (!colour_scale_) {
    colour_scale_ = new QCPColorScale(this);
    colour_scale_->setRangeDrag(false);
    colour_scale_->setBarWidth(12);
    colour_scale_->setGradient(colour_gradient());
    colour_scale_->setDataScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    use_log_scale(*colour_scale_->axis(), logarithmic);
    plotLayout()->addElement(plotLayout()->rowCount() - 1, 1, colour_scale_);
    auto* margins = new QCPMarginGroup(this);
    axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
    colour_scale_->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
    apply_colours();
  }
  colour_scale_->setLabel(title);
  auto* map = new QCPColorMap(xAxis, yAxis);
  map->setColorScale(colour_scale_);
  map->setInterpolate(false);
  map->removeFromLegend();
  return map;
}

QCPGraph* Plot::add_series(const QString& name, const QColor& colour, QCPScatterStyle::ScatterShape shape,
                           double size) {
  QCPGraph* series = addGraph();
  series->setName(name);
  series->setPen(QPen(colour, 1.6));
  series->setScatterStyle({shape, size});
  if (shape != QCPScatterStyle::ssNone) series->setLineStyle(QCPGraph::lsNone);
  return series;
}

QCPItemStraightLine* Plot::add_line(Qt::Orientation orientation, double at, const QPen& pen) {
  auto* line = new QCPItemStraightLine(this);
  line->setPen(pen);
  for (const auto& [point, along] : {std::pair{line->point1, 0.0}, std::pair{line->point2, 1.0}}) {
    if (orientation == Qt::Vertical) {
      point->setTypeY(QCPItemPosition::ptAxisRectRatio);
      point->setCoords(at, along);
    } else {
      point->setTypeX(QCPItemPosition::ptAxisRectRatio);
      point->setCoords(along, at);
    }
  }
  return line;
}

void Plot::add_level(const QString& text, double at, Qt::PenStyle style, Qt::Alignment side) {
  add_line(Qt::Horizontal, at, QPen(ink(160), 1, style));
  QCPItemText* label = add_label(text, {}, side | Qt::AlignBottom, ink(170));
  label->setPadding({4, 0, 4, 5});
  QCPItemPosition* place = label->position;
  place->setTypeX(QCPItemPosition::ptAxisRectRatio);
  place->setTypeY(QCPItemPosition::ptPlotCoords);
  place->setCoords(side == Qt::AlignLeft ? 0 : 1, at);
}

QCPItemText* Plot::add_label(const QString& text, QPointF at, Qt::Alignment alignment, const QColor& colour) {
  auto* label = new QCPItemText(this);
  label->setText(text);
  label->setFont(font());
  label->setColor(colour);
  label->setPadding({4, 0, 4, 0});
  label->setPositionAlignment(alignment);
  label->position->setTypeY(QCPItemPosition::ptAxisRectRatio);
  label->position->setCoords(at);
  return label;
}

void Plot::add_notice(const QString& text) {
  QCPItemText* label = add_label(text, {}, Qt::AlignCenter, ink(170));
  label->setBrush(paper());
  label->position->setType(QCPItemPosition::ptAxisRectRatio);
  label->position->setCoords(0.5, 0.5);
}

}  // namespace abft
