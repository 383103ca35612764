#include "ui/numerics/ulp_plot.h"

#include <cfloat>

#include "ui/text.h"

namespace abft {
namespace {

constexpr double kLeastUlps = 1e-3;
constexpr double kMostUlps = 1e6;

}  // namespace

UlpPlot::UlpPlot(Session& session) : Plot(session, "ulp_plot", "Input", "Error (ulp)") {
  use_log_scale(*yAxis);
  add_legend();
}

void UlpPlot::show_operator(std::shared_ptr<const numerics::LabReport> report, std::size_t op) {
  report_ = std::move(report);
  op_ = op;
  least_decade_ = report_->operators[op].in_double ? -330 : -48;
  reset_zoom();
}

// Inputs span hundreds of decades on both sides of 0, so the axis is logarithmic to either side.
double UlpPlot::place_of(double input) const {
  return std::copysign(std::log10(std::abs(input)) - least_decade_, input);
}

QVariant UlpPlot::value_at(const QCPAxis& axis, double coordinate) const {
  return &axis == xAxis ? std::copysign(std::pow(10, std::abs(coordinate) + least_decade_), coordinate)
                        : coordinate;
}

void UlpPlot::rebuild() {
  yAxis->setRange(kLeastUlps / 2, 30);
  if (!report_) return add_notice("Press Start, and then choose a row.");
  const numerics::Operator& op = report_->operators[op_];
  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  const int stride = op.in_double ? 200 : 25;
  for (const int decade : {-stride, 0, stride}) {
    for (const int sign : {-1, 1})
      ticker->addTick(sign * (decade - least_decade_),
                      (sign < 0 ? "−" : "") + (decade == 0 ? "1" : QString("1e%1").arg(decade)));
  }
  ticker->addTick(0, "0");
  ticker->setSubTickCount(0);
  xAxis->setTicker(ticker);
  xAxis->setLabel("Input of " + qt(op.name));
  const double reach = place_of(op.in_double ? DBL_MAX : FLT_MAX);
  xAxis->setRange(op.domain.lowest < 0 ? -reach : 0, reach);

  constexpr std::array kStyles{
      std::pair{0x0072B2, QCPScatterStyle::ssCircle}, std::pair{0xE69F00, QCPScatterStyle::ssPlus},
      std::pair{0x009E73, QCPScatterStyle::ssTriangle}, std::pair{0xCC79A7, QCPScatterStyle::ssSquare}};
  QCPGraph* undocumented = add_series("not documented", QColor(0xD55E00), QCPScatterStyle::ssDiamond, 12);
  QCPGraph* documented = add_series("documented finding", ink(110), QCPScatterStyle::ssSquare, 10);
  for (const numerics::Trial& trial : report_->trials) {
    if (trial.op != op_) continue;
    const auto [colour, shape] = kStyles.at(trial.implementation);
    QCPGraph* series = add_series(qt(report_->implementation_in(trial).backend), QColor(colour), shape, 5);
    for (const numerics::Sample& sample : trial.samples) {
      const double ulps = std::clamp(sample.ulps(), kLeastUlps, kMostUlps);
      series->addData(place_of(sample.input), ulps);
      if (sample.verdict.kind != numerics::Kind::none)
        (sample.verdict.documented ? documented : undocumented)->addData(place_of(sample.input), ulps);
      yAxis->setRangeUpper(std::max(yAxis->range().upper, 4 * ulps));
    }
  }
  for (const QCPGraph* series : {undocumented, documented}) {
    if (series->dataCount() == 0) series->removeFromLegend();
  }
  yAxis->setLabel("Error (ulp), from 0.001 to 1e6");
  add_level("correctly rounded", 0.5, Qt::DotLine, Qt::AlignLeft);
}

}  // namespace abft
