#include "ui/plots/plot.h"

#include "engine/common/text.h"
#include "ui/plots/chart_drawing.h"
#include "ui/plots/figure_dialog.h"
#include "ui/text.h"

namespace abft {
namespace {

// Plots take turns, one in each slot, so that no pass of the event loop pays for all four.
int milliseconds_until_turn() {
  constexpr qint64 kSlot = 10;
  static QDeadlineTimer last_turn(0);
  last_turn.setRemainingTime(last_turn.remainingTime() + kSlot);
  return static_cast<int>(last_turn.remainingTime());
}

void switch_between_log_and_linear(chart::Scale& scale) {
  constexpr double kDecades = 1e3;
  scale.is_logarithmic = scale.has_floor = !scale.is_logarithmic;
  if (!scale.is_logarithmic) scale.range.low = 0;
  if (scale.is_logarithmic && scale.range.low <= 0) scale.range.low = scale.range.high / kDecades;
}

QString text_of(const chart::Value& value) {
  return qt(std::holds_alternative<double>(value) ? rounded_text(std::get<double>(value), 4)
                                                  : std::get<std::string>(value));
}

QString height_of(const chart::Datum& datum) {
  const chart::Point& place = datum.place;
  return text_of(datum.y) + (std::isnan(place.low) ? ""
                                                   : qt(" (" + rounded_text(place.low) + " to " +
                                                        rounded_text(place.high) + ')'));
}

}  // namespace

std::string waiting_notice(const Session& session) {
  if (session.sources.is_opening()) return "Opening the model…";
  if (!session.sources.evaluator()) return "Open a model and data.";
  return session.measurements.is_running() ? "Measuring…" : "Stopped. Resume measures it.";
}

Plot::Plot(Session& session, const QString& name, const QString& accessible_name) : session_(session) {
  setObjectName(name);
  setAccessibleName(accessible_name);
  setMinimumSize(220, 110);
  setFocusPolicy(Qt::StrongFocus);
  setInteraction(QCP::iRangeDrag);
  add_actions();
  connect(&session.measurements, &Measurements::changed, this, &Plot::redraw_soon);
  connect(&session.sources, &Sources::opening_ended, this, &Plot::redraw_soon);
  connect(&session.runs, &Runs::changed, this, &Plot::redraw_soon);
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
  for (const std::size_t axis : {0, 1}) {
    log_actions_.at(axis) =
        add(axis == 0 ? "Logarithmic x" : "Logarithmic y", axis == 0 ? "X" : "Y", [this, axis] {
          has_other_scale_.at(axis) = !has_other_scale_.at(axis);
          reset_zoom();
        });
    log_actions_.at(axis)->setCheckable(true);
  }
  add("Export this plot…", "E", [this] { export_figure(session_, *window(), this); });
}

void Plot::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange) redraw_soon();
}

void Plot::resizeEvent(QResizeEvent* event) {
  QCustomPlot::resizeEvent(event);
  redraw_soon();
}

void Plot::redraw_soon() {
  if (!isVisible() || std::exchange(waiting_, true)) return;
  QTimer::singleShot(milliseconds_until_turn(), Qt::PreciseTimer, this, [this] {
    waiting_ = false;
    redraw();
  });
}

void Plot::redraw() {
  chart_ = describe();
  for (std::size_t axis = 0; chart::Scale* scale : {&chart_.x, &chart_.y}) {
    // An axis with its own ticks, such as layers, has no other scale.
    if (has_other_scale_.at(axis) && scale->ticks.empty()) switch_between_log_and_linear(*scale);
    log_actions_.at(axis)->setEnabled(scale->ticks.empty());
    log_actions_.at(axis)->setChecked(scale->is_logarithmic);
    if (zoom_) {
      scale->has_floor &= zoom_->at(axis).lower <= scale->range.low;
      scale->range = {zoom_->at(axis).lower, zoom_->at(axis).upper};
    }
    ++axis;
  }
  draw_chart(*this, chart_);
  replot();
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
  if (event->buttons() == Qt::NoButton) {
    const QString text = axisRect()->rect().contains(event->pos()) ? readout_at(event->position()) : "";
    return QToolTip::showText(event->globalPosition().toPoint(),
                              text.isEmpty() ? "" : Qt::convertFromPlainText(text), this);
  }
  // Until a zoom the plot shows all that there is, and a slip of the hand should not change that.
  if (!zoom_) return;
  QCustomPlot::mouseMoveEvent(event);
  zoom_ = {xAxis->range(), yAxis->range()};
  redraw_soon();
}

QPointF Plot::pixel_of(const chart::Point& point) const {
  return {xAxis->coordToPixel(chart_.x.drawn_at(point.x)), yAxis->coordToPixel(chart_.y.drawn_at(point.y))};
}

// Lines and bars share their places along x, so there it lists every series. Elsewhere it reads one point.
QString Plot::readout_at(QPointF pixel) const {
  constexpr double kReach = 40;
  const bool by_x = !chart_.map && std::ranges::any_of(chart_.series, [](const chart::Series& series) {
    return series.purpose == chart::Purpose::data && series.form != chart::Form::points;
  });
  const auto distance = [&](const chart::Datum& datum) {
    const QPointF apart = pixel_of(datum.place) - pixel;
    return std::hypot(apart.x(), by_x ? 0 : apart.y());
  };
  const std::vector<chart::Datum> points = chart::data_of(chart_);
  const auto nearest = std::ranges::min_element(points, {}, distance);
  if (nearest == points.end() || !(distance(*nearest) <= kReach)) return {};
  const QString across = qt(chart_.x.title) + ": " + text_of(nearest->x);
  if (!by_x) {
    return QStringList{qt(nearest->series), across, qt(chart_.y.title) + ": " + height_of(*nearest)}.join(
               '\n') +
           (std::isnan(nearest->colour) || !chart_.map
                ? ""
                : '\n' + qt(chart_.map->scale.title) + ": " + text_of(nearest->colour));
  }
  QStringList lines;
  for (const chart::Datum& datum : points) {
    if (datum.place.x == nearest->place.x) lines.prepend("  " + qt(datum.series) + ": " + height_of(datum));
  }
  return across + '\n' + qt(chart_.y.title) + '\n' + lines.join('\n');
}

}  // namespace abft
