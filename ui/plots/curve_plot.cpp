#include "ui/plots/curve_plot.h"

#include <ranges>

#include "engine/common/text.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {

CurvePlot::CurvePlot(Session& session, const QString& name, Quantity quantity)
    : Plot(session, name + "_plot", quantity == Quantity::overhead ? "Overhead" : "Drop or quality"),
      view_{quantity} {}

QWidget* CurvePlot::make_choices() {
  auto* box = new QComboBox;
  box->setObjectName(objectName() + "_choice");
  const bool is_overhead = view_.quantity == Quantity::overhead;
  box->setAccessibleName(is_overhead ? "Part of the overhead" : "Figure to plot");
  box->setToolTip(box->accessibleName());
  if (is_overhead) {
    for (const Part part : kParts) box->addItem(qt(overhead_title(part)));
    box->addItem("Overhead relative to accurate");
  } else {
    for (const Role role : kPlottedRoles) box->addItem(qt(default_task()[role].title));
    box->setCurrentIndex(static_cast<int>(view_.quantity));
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(&session_.sources, &Sources::opened, box, [this, box] {
      for (int index = 0; const Role role : kPlottedRoles)
        box->setItemText(index++, qt(session_.measurements.task()[role].title));
    });
  }
  connect(box, &QComboBox::currentIndexChanged, this, [this, is_overhead](int index) {
    view_.is_relative = is_overhead && index == std::ssize(kParts);
    if (is_overhead) view_.part = kParts.at(index % kParts.size());
    if (!is_overhead) view_.quantity = static_cast<Quantity>(index);
    reset_zoom();
  });
  return box;
}

// The user's own method is first, and so is drawn last, on top.
std::vector<NamedCurve> CurvePlot::live_curves() const {
  const Measurements& measurements = session_.measurements;
  const std::vector<Curve>& all = measurements.results().curves;
  std::vector<NamedCurve> curves;
  for (const Curve& curve : std::views::reverse(all)) {
    if (&curve != all.data() && !(curve.method && measurements.compares(*curve.method))) continue;
    chart::Style style = style_of(curve.method);
    if (measurements.is_stale(curve))
      style = {style.colour, style.marker, chart::Dashes::dashed, style.size, 0.35};
    curves.push_back({curve.name(), style, &curve, all});
  }
  return curves;
}

// On the other axes the line marks the default, and layers with settings of their own put the run elsewhere.
void CurvePlot::add_cursor(chart::Chart& chart) const {
  const LayerSettings& defaults = session_.editor.config().defaults;
  const auto in_sigma = [](Threshold threshold) { return threshold.in_sigma ? threshold.value : 0; };
  const double at = std::array<double, 4>{session_.editor.highest_ber(), in_sigma(defaults.t1),
                                          in_sigma(defaults.t2), static_cast<double>(defaults.block)}
                        .at(static_cast<std::size_t>(view_.over));
  if (at <= 0) return;
  chart.x.range.include(at * 1.4);
  chart.x.range.include(at / 1.4);
  chart.guides.push_back({chart::Guide::Way::vertical,
                          at,
                          rounded_text(at),
                          {.dashes = chart::Dashes::dotted},
                          chart::Purpose::cursor,
                          false});
  const Snapshot& results = session_.measurements.results();
  const std::optional<chart::Point> here =
      plotted(CurvePoint::of(results.current, at), results.curves, view_);
  if (!here || session_.measurements.current_is_stale() || view_.over != Over::ber) return;
  chart.series.push_back({"current",
                          {.marker = chart::Marker::circle, .size = 14},
                          chart::Form::points,
                          {{at, here->y}},
                          chart::Purpose::cursor});
}

chart::Chart CurvePlot::describe() {
  const Over over = session_.measurements.results().over;
  const bool has_curves = session_.sources.evaluator() && over < Over::thresholds;
  if (has_curves) view_.over = over;
  view_.allowed_drop = session_.measurements.wanted().allowed_drop;
  std::vector<NamedCurve> curves = curves_of(session_.runs.all(), view_);
  if (has_curves) std::ranges::move(live_curves(), std::back_inserter(curves));
  chart::Chart chart = curve_chart(curves, view_);
  if (chart::data_of(chart).empty()) chart.notice = waiting_notice(session_);
  if (has_curves) add_cursor(chart);
  return chart;
}

}  // namespace abft
