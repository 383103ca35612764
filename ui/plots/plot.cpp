#include "ui/plots/plot.h"

#include "engine/common/text.h"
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

}  // namespace

Plot::Plot(Session& session, const QString& x_title, const QString& y_title) : session_(session) {
  setMinimumSize(240, 130);
  setBackground(palette().base());
  xAxis->setLabel(x_title);
  yAxis->setLabel(y_title);
  for (QCPAxis* axis : {xAxis, yAxis}) {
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
  axisRect()->setMinimumMargins({0, 8, 18, 0});
  connect(&session, &Session::results_changed, this, &Plot::redraw_soon);
}

void Plot::redraw_soon() {
  if (!isVisible() || std::exchange(waiting_, true)) return;
  QTimer::singleShot(milliseconds_until_turn(), Qt::PreciseTimer, this, [this] {
    waiting_ = false;
    clearPlottables();
    clearItems();
    rebuild();
    replot();
  });
}

QColor Plot::ink(int opacity) const {
  QColor colour = palette().color(QPalette::Text);
  colour.setAlpha(opacity);
  return colour;
}

void Plot::use_log_scale(QCPAxis& axis) {
  axis.setScaleType(QCPAxis::stLogarithmic);
  axis.setTicker(QSharedPointer<PlainLogTicker>::create());
}

void Plot::add_legend() {
  plotLayout()->insertRow(0);
  auto* row = new QCPLayoutGrid;
  plotLayout()->addElement(0, 0, row);
  plotLayout()->setRowStretchFactor(0, 1e-3);
  row->addElement(0, 0, new QCPLayoutElement(this));
  row->addElement(0, 1, legend);
  row->setColumnStretchFactor(1, 1e-3);
  legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
  legend->setBorderPen(Qt::NoPen);
  legend->setBrush(Qt::NoBrush);
  legend->setTextColor(ink());
  legend->setVisible(true);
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

}  // namespace abft
