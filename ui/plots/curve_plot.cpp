#include "ui/plots/curve_plot.h"

#include <ranges>

#include "engine/common/revision.h"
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

// Shapes differ too, for readers who cannot tell the colours apart.
SeriesStyle style_of(std::optional<Method> method) {
  if (!method) return {"your mix", QColor(0xCC79A7), QCPScatterStyle::ssStar};
  constexpr std::array kShapes{QCPScatterStyle::ssCross,
                               QCPScatterStyle::ssTriangle,
                               QCPScatterStyle::ssDiamond,
                               QCPScatterStyle::ssCircle,
                               QCPScatterStyle::ssSquare,
                               QCPScatterStyle::ssPlusSquare,
                               QCPScatterStyle::ssTriangleInverted,
                               QCPScatterStyle::ssDisc,
                               QCPScatterStyle::ssCrossSquare,
                               QCPScatterStyle::ssPlusCircle,
                               QCPScatterStyle::ssCrossCircle};
  const auto index = static_cast<std::size_t>(*method);
  return {qt(text_of(*method)), QColor(info_of(*method).colour), kShapes.at(index % kShapes.size())};
}

SeriesStyle style_of(const Curve& curve) {
  SeriesStyle style = style_of(curve.method);
  if (curve.method && curve.per_layer) style.name += " per layer";
  return style;
}

CurvePlot::CurvePlot(Session& session, Quantity quantity)
    : Plot(session, quantity == Quantity::quality ? "accuracy_plot" : "overhead_plot", "Bit error rate",
           qt(default_task()[Role::quality].title) + " (%)"),
      quantity_(quantity) {
  axisRect()->insetLayout()->setInsetAlignment(
      0, Qt::AlignLeft | (quantity == Quantity::quality ? Qt::AlignBottom : Qt::AlignTop));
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

std::optional<Estimate> CurvePlot::percent_at(const CurvePoint& point,
                                              std::span<const Curve> siblings) const {
  if (point.samples == 0) return std::nullopt;
  Estimate estimate = quantity_ == Quantity::quality ? point.measures[Role::quality] : point.overhead;
  std::optional<double> plain;
  if (relative_) {
    const auto accurate = std::ranges::find(siblings, Method::accurate, &Curve::method);
    if (accurate == siblings.end()) return std::nullopt;
    const auto twin = std::ranges::find(accurate->points, point.x, &CurvePoint::x);
    if (twin != accurate->points.end()) plain = relative_overhead(point.cost, twin->cost, part_);
    if (!plain) return std::nullopt;
  } else if (part_ != Part::total) {
    plain = overhead_of(point.cost, part_);
  }
  if (plain) estimate = Estimate::without_interval(*plain);
  return Estimate{100 * estimate.value, 100 * estimate.low, 100 * estimate.high};
}

QCPGraph* CurvePlot::add_curve(const Curve& curve, std::span<const Curve> siblings, const SeriesStyle& style,
                               Qt::PenStyle dashes, bool stale) {
  QCPGraph* low = add_series(style.name + ", low", {}, QCPScatterStyle::ssNone);
  QCPGraph* high = add_series(style.name + ", high", {}, QCPScatterStyle::ssNone);
  const QColor colour = with_opacity(style.colour, stale ? 80 : 255);
  QCPGraph* line = add_series(style.name, colour, style.shape, 6);
  for (const CurvePoint& point : curve.points) {
    const std::optional<Estimate> estimate = percent_at(point, siblings);
    if (!estimate) continue;
    line->addData(point.x, estimate->value);
    if (!estimate->has_interval()) continue;
    low->addData(point.x, estimate->low);
    high->addData(point.x, estimate->high);
  }
  for (QCPGraph* edge : {low, high}) {
    edge->setPen(Qt::NoPen);
    edge->removeFromLegend();
  }
  high->setChannelFillGraph(low);
  high->setAntialiasedFill(false);
  if (!stale) high->setBrush(with_opacity(style.colour, 36));
  line->setLineStyle(QCPGraph::lsLine);
  line->setPen(QPen(colour, 1.6, stale ? Qt::DashLine : dashes));
  line->setScatterStyle({style.shape, colour, 6});
  return line;
}

// Those of the same model, data and engine, and with the same axis.
void CurvePlot::add_pins() {
  const Provenance now = session_.sources.evaluator()->subject().provenance({});
  for (int number = 0; const Run& pin : session_.pins.runs()) {
    ++number;
    if (pin.from.model_sha256 != now.model_sha256 || pin.from.data != now.data ||
        pin.revision != kEngineRevision || pin.results.over != session_.measurements.results().over ||
        pin.results.curves.empty())
      continue;
    const QCPGraph* line =
        add_curve(pin.results.curves.front(), pin.results.curves,
                  {QString("pin %1").arg(number), ink(), QCPScatterStyle::ssPlus}, Qt::DotLine, false);
    if (line->dataCount() == 0) continue;
    // Halfway up, where the curves lie farthest apart.
    const double half = std::midpoint(line->dataMainValue(0), line->dataMainValue(line->dataCount() - 1));
    const QCPGraphData place = std::ranges::min(
        *line->data(), {}, [&](const QCPGraphData& point) { return std::abs(point.value - half); });
    QCPItemText* label = add_label(line->name(), {}, Qt::AlignLeft | Qt::AlignVCenter, ink());
    label->setPadding({10, 0, 0, 0});
    label->position->setType(QCPItemPosition::ptPlotCoords);
    label->position->setCoords(place.key, place.value);
  }
}

void CurvePlot::add_marker(double at) {
  const Result& current = session_.measurements.results().current;
  add_line(Qt::Vertical, at, QPen(ink(170), 1, Qt::DashLine));
  const bool near_right = at * 30 > xAxis->range().upper;
  const bool low = quantity_ == Quantity::quality;
  add_label(qt(rounded_text(at)), {at, low ? 0.96 : 0.01},
            (near_right ? Qt::AlignRight : Qt::AlignLeft) | (low ? Qt::AlignBottom : Qt::AlignTop), ink(170));
  const std::optional<Estimate> estimate =
      percent_at(CurvePoint::of(current, at), session_.measurements.results().curves);
  // On the other axes the line marks the default, and layers with settings of their own put the run
  // elsewhere.
  if (!estimate || session_.measurements.current_is_stale() ||
      session_.measurements.results().over != Over::ber)
    return;
  add_series("current", ink(), QCPScatterStyle::ssCircle, 13)->addData(at, estimate->value);
}

double CurvePlot::current_x() const {
  const LayerSettings& defaults = session_.editor.config().defaults;
  const auto in_sigma = [](Threshold threshold) { return threshold.in_sigma ? threshold.value : 0; };
  return std::array<double, 4>{session_.editor.highest_ber(), in_sigma(defaults.t1), in_sigma(defaults.t2),
                               static_cast<double>(defaults.block)}
      .at(static_cast<std::size_t>(session_.measurements.results().over));
}

void CurvePlot::add_clean_level(const Measures& measures) {
  if (quantity_ != Quantity::quality) return;
  yAxis->setLabel(qt((*measures.task)[Role::quality].title) + " (%)");
  const double clean = measures[Role::clean_quality].value;
  const std::string beside = measures.format_changes_quality()
                                 ? " (fp32 " + percent_text(measures[Role::fp32_quality].value, 1) + ')'
                                 : "";
  add_level(qt("clean " + percent_text(clean, 1) + beside), 100 * clean, Qt::DotLine, Qt::AlignLeft);
}

void CurvePlot::fit_axes(std::vector<double> places) {
  double top = 0;
  for (const QCPGraph* series : mGraphs) {
    for (const QCPGraphData& point : *series->data()) {
      places.push_back(point.key);
      if (series->pen() != Qt::NoPen) top = std::max(top, point.value);
    }
  }
  if (places.size() > 1) xAxis->setRange(std::ranges::min(places) / 1.4, std::ranges::max(places) * 1.4);
  yAxis->setRange(0, quantity_ == Quantity::quality ? 110 : top > 0 ? 1.12 * top : 10);
}

void CurvePlot::rebuild() {
  const Snapshot& results = session_.measurements.results();
  if (!session_.sources.evaluator() || results.over >= Over::thresholds) return;
  constexpr std::array kTitles{"Bit error rate", "T1 of all layers (σ)", "T2 of all layers (σ)",
                               "Block size of all layers"};
  xAxis->setLabel(kTitles.at(static_cast<std::size_t>(results.over)));
  legend->setVisible(is_for_paper());
  add_pins();
  // The user's own method comes first, and so is drawn last, on top.
  for (const Curve& curve : std::views::reverse(results.curves)) {
    if (!hidden_.contains(curve.method))
      add_curve(curve, results.curves, style_of(curve), Qt::SolidLine, session_.measurements.is_stale(curve));
  }
  fit_axes(current_x() > 0 ? std::vector{current_x()} : std::vector<double>());
  const Result& current = results.current;
  if (current.samples > 0) add_clean_level(current.measures);
  if (current_x() > 0) add_marker(current_x());
}

}  // namespace abft
