#include "ui/plots/curve_plot.h"

#include "engine/common/text.h"
#include "engine/config/values.h"
#include "ui/text.h"

namespace abft {
namespace {

QColor with_opacity(QColor colour, int opacity) {
  colour.setAlpha(opacity);
  return colour;
}

}  // namespace

// Okabe and Ito's colours, which stay apart for colour-blind readers.
SeriesStyle style_of(std::optional<Method> method) {
  if (!method) return {"your mix", QColor(0xCC79A7), QCPScatterStyle::ssStar};
  constexpr std::array kColours{0x7F7F7F, 0xD55E00, 0xE69F00, 0x009E73, 0x0072B2};
  constexpr std::array kShapes{QCPScatterStyle::ssCross, QCPScatterStyle::ssTriangle,
                               QCPScatterStyle::ssDiamond, QCPScatterStyle::ssCircle,
                               QCPScatterStyle::ssSquare};
  const auto index = static_cast<std::size_t>(*method);
  return {qt(text_of(*method)), QColor(kColours.at(index)), kShapes.at(index)};
}

CurvePlot::CurvePlot(Session& session, Quantity quantity)
    : Plot(session, "Bit error rate", "Top-1 accuracy (%)"), quantity_(quantity) {
  setObjectName(quantity == Quantity::accuracy ? "accuracy_plot" : "overhead_plot");
  use_log_scale(*xAxis);
  xAxis->setRange(1e-11, 1e-5);
  yAxis->setRange(0, 100);
  if (quantity == Quantity::overhead) show_overhead(part_, relative_);
}

void CurvePlot::set_series_visible(std::optional<Method> method, bool visible) {
  hidden_.erase(method);
  if (!visible) hidden_.insert(method);
  redraw_soon();
}

void CurvePlot::show_overhead(Part part, bool relative) {
  part_ = part;
  relative_ = relative;
  const QString name = part == Part::total ? "Overhead" : "Overhead: " + qt(name_of(part));
  yAxis->setLabel(name + (relative ? " (% of accurate's)" : " (%)"));
  redraw_soon();
}

std::optional<Estimate> CurvePlot::percent_at(const CurvePoint& point) const {
  if (point.images == 0) return std::nullopt;
  Estimate estimate = quantity_ == Quantity::accuracy ? point.accuracy : point.overhead;
  std::optional<double> plain;
  if (relative_) {
    const std::vector<Curve>& curves = session_.results().curves;
    const auto accurate = std::ranges::find(curves, Method::accurate, &Curve::method);
    if (accurate == curves.end()) return std::nullopt;
    const auto twin = std::ranges::find(accurate->points, point.ber, &CurvePoint::ber);
    if (twin != accurate->points.end()) plain = relative_overhead(point.cost, twin->cost, part_);
    if (!plain) return std::nullopt;
  } else if (part_ != Part::total) {
    plain = overhead_of(point.cost, part_);
  }
  if (plain) estimate = {*plain, *plain, *plain};
  return Estimate{100 * estimate.value, 100 * estimate.low, 100 * estimate.high};
}

void CurvePlot::add_curve(const Curve& curve) {
  const SeriesStyle style = style_of(curve.method);
  const bool stale = session_.is_stale(curve);
  QCPGraph* low = addGraph();
  QCPGraph* high = addGraph();
  QCPGraph* line = addGraph();
  for (const CurvePoint& point : curve.points) {
    const std::optional<Estimate> estimate = percent_at(point);
    if (!estimate) continue;
    low->addData(point.ber, estimate->low);
    high->addData(point.ber, estimate->high);
    line->addData(point.ber, estimate->value);
  }
  low->setPen(Qt::NoPen);
  high->setPen(Qt::NoPen);
  high->setChannelFillGraph(low);
  high->setAntialiasedFill(false);
  if (!stale) high->setBrush(with_opacity(style.colour, 36));
  const QColor colour = with_opacity(style.colour, stale ? 80 : 255);
  line->setName(style.name);
  line->setPen(QPen(colour, 1.6, stale ? Qt::DashLine : Qt::SolidLine));
  line->setScatterStyle({style.shape, colour, 6});
}

void CurvePlot::add_marker() {
  const Result& current = session_.results().current;
  if (quantity_ == Quantity::accuracy && current.images > 0) {
    const double clean = 100 * current.clean_accuracy.value;
    add_line(Qt::Horizontal, clean, QPen(ink(150), 1, Qt::DotLine));
    add_label("clean " + qt(percent_text(current.clean_accuracy.value, 1)),
              {xAxis->range().lower, 1 - clean / yAxis->range().upper}, Qt::AlignLeft | Qt::AlignBottom,
              ink(170));
  }
  const double ber = session_.highest_ber();
  if (ber == 0) return;
  add_line(Qt::Vertical, ber, QPen(ink(170), 1, Qt::DashLine));
  const bool near_right = ber * 30 > xAxis->range().upper;
  const bool low = quantity_ == Quantity::accuracy;
  add_label("BER " + qt(rounded_text(ber)), {ber, low ? 0.99 : 0.01},
            (near_right ? Qt::AlignRight : Qt::AlignLeft) | (low ? Qt::AlignBottom : Qt::AlignTop), ink(170));
  const std::optional<Estimate> estimate =
      percent_at({ber, current.images, current.accuracy, current.overhead, current.cost});
  if (!estimate || session_.current_is_stale()) return;
  QCPGraph* marker = addGraph();
  marker->setName("current");
  marker->addData(ber, estimate->value);
  marker->setScatterStyle({QCPScatterStyle::ssCircle, QPen(ink(), 2), Qt::NoBrush, 13});
}

void CurvePlot::fit_axes() {
  double top = 0;
  std::vector<double> bers;
  if (session_.highest_ber() > 0) bers.push_back(session_.highest_ber());
  for (const Curve& curve : session_.results().curves) {
    for (const CurvePoint& point : curve.points) {
      bers.push_back(point.ber);
      if (!hidden_.contains(curve.method)) top = std::max(top, percent_at(point).value_or(Estimate()).value);
    }
  }
  if (bers.size() > 1) xAxis->setRange(std::ranges::min(bers) / 1.4, std::ranges::max(bers) * 1.4);
  const double upper = quantity_ == Quantity::accuracy ? 108 : top > 0 ? 1.12 * top : 10;
  yAxis->setRange(0, upper);
}

void CurvePlot::rebuild() {
  fit_axes();
  const std::vector<Curve>& curves = session_.results().curves;
  // The user's own method comes first, and so is drawn last, on top.
  for (auto curve = curves.rbegin(); curve != curves.rend(); ++curve) {
    if (!hidden_.contains(curve->method)) add_curve(*curve);
  }
  add_marker();
}

}  // namespace abft
