#include "ui/numerics/ulp_plot.h"

#include <cfloat>

#include "engine/figure/ticks.h"

namespace abft {
namespace {

constexpr double kLeastUlps = 1e-3;
constexpr double kMostUlps = 1e6;

}  // namespace

UlpPlot::UlpPlot(Session& session) : Plot(session, "ulp_plot", "Error by input") {}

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

chart::Scale UlpPlot::input_scale() const {
  const numerics::Operator& op = report_->operators[op_];
  const double reach = place_of(op.in_double ? DBL_MAX : FLT_MAX);
  chart::Scale scale{.title = "Input of " + std::string(op.name),
                     .range = {op.domain.lowest < 0 ? -reach : 0, reach},
                     .ticks = {{0, "0"}},
                     .meaning = [least = least_decade_](double at) {
                       return std::copysign(std::pow(10, std::abs(at) + least), at);
                     }};
  const int stride = op.in_double ? 200 : 25;
  for (const int decade : {-stride, 0, stride}) {
    for (const int sign : {-1, 1})
      scale.ticks.push_back(
          {sign * (decade - least_decade_), chart::number_text(sign * std::pow(10, decade))});
  }
  return scale;
}

chart::Chart UlpPlot::describe() {
  using chart::Form;
  using chart::Marker;
  chart::Chart chart{.x = {"Input"}, .y = {"Error (ulp), from 0.001 to 10⁶", {kLeastUlps / 2, 30}, true}};
  if (!report_) {
    chart.notice = "The errors of the chosen row's operator appear here.";
    return chart;
  }
  chart.x = input_scale();
  chart::Series undocumented{
      "not documented", {.colour = chart::kRed, .marker = Marker::diamond, .size = 12}, Form::points};
  chart::Series documented{
      "documented finding", {.marker = Marker::square, .size = 10, .opacity = 0.45}, Form::points};
  for (const numerics::Trial& trial : report_->trials) {
    if (trial.op != op_) continue;
    // Red is the findings'.
    chart::Series& series = chart.series.emplace_back(
        std::string(report_->implementation_in(trial).backend),
        chart::numbered_style(trial.implementation > 0 ? trial.implementation + 1 : 0), Form::points);
    series.style.size = 5;
    for (const numerics::Sample& sample : trial.samples) {
      const chart::Point point{place_of(sample.input), std::clamp(sample.ulps(), kLeastUlps, kMostUlps)};
      if (!std::isfinite(point.x)) continue;
      series.points.push_back(point);
      if (sample.verdict.kind != numerics::Kind::none)
        (sample.verdict.documented ? documented : undocumented).points.push_back(point);
      chart.y.range.include(4 * point.y);
    }
  }
  chart.series.insert(chart.series.end(), {documented, undocumented});
  chart.guides.push_back(
      {.at = 0.5, .text = "correctly rounded", .style = {.dashes = chart::Dashes::dotted}});
  return chart;
}

}  // namespace abft
