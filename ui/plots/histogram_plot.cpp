#include "ui/plots/histogram_plot.h"

#include <ranges>

#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/figure/curve_chart.h"
#include "engine/figure/ticks.h"
#include "ui/text.h"

namespace abft {
namespace {

constexpr double kLowest = Histogram::kLowestDecade;
constexpr double kHighest = 12;
constexpr double kBinWidth = 1.0 / Histogram::kBinsPerDecade;
constexpr double kLowestCount = 0.5;

double decade_of(double value) { return std::clamp(std::log10(value), kLowest, kHighest); }

// Within a bin, the samples are taken as spread evenly.
double share_under(const Histogram& histogram, double threshold) {
  const double place = (std::log10(threshold) - kLowest) / kBinWidth + 1;
  double under = 0;
  auto all = static_cast<double>(histogram.non_finite);
  for (int bin = 0; bin < Histogram::kFiniteBins; ++bin) {
    const auto count = static_cast<double>(histogram.finite[bin]);
    all += count;
    // The last bin has no upper end.
    if (bin + 1 < Histogram::kFiniteBins) under += count * std::clamp(place - bin, 0.0, 1.0);
  }
  return under / std::max(all, 1.0);
}

}  // namespace

HistogramPlot::HistogramPlot(Session& session, Field threshold)
    : Plot(session, threshold == Field::t1 ? "msd_plot" : "rcsd_plot",
           threshold == Field::t1 ? "Histogram of MSD" : "Histogram of R/CSD"),
      field_(threshold) {
  connect(&session.selection, &LayerSelection::changed, this, &Plot::redraw_soon);
}

int HistogramPlot::layer() const {
  const std::span<const Layer> layers = session_.sources.layers();
  return session_.selection.layers().empty()
             ? static_cast<int>(std::ranges::max_element(layers, {}, &Layer::multiply_adds) - layers.begin())
             : session_.selection.layers().front();
}

Threshold HistogramPlot::threshold() const {
  return parse_threshold(get(session_.editor.settings_of({layer()}), field_));
}

std::optional<Calibration> HistogramPlot::calibration() const {
  const Result& result = session_.measurements.results().current;
  return result.samples > 0 && !result.surveys.empty() ? result.layers[layer()].calibration : std::nullopt;
}

std::optional<double> HistogramPlot::threshold_decade() const {
  const std::optional<Calibration> known = calibration();
  if (!known || !applies(field_, session_.editor.settings_of({layer()}))) return std::nullopt;
  return std::max(decade_of(threshold().absolute(known->sigma)), decades_.low + kBinWidth);
}

std::optional<double> HistogramPlot::threshold_pixel() const {
  const std::optional<double> decade = threshold_decade();
  return decade ? std::optional(xAxis->coordToPixel(*decade)) : std::nullopt;
}

std::vector<std::pair<std::size_t, const Histogram*>> HistogramPlot::histograms_of_runs() const {
  std::vector<std::pair<std::size_t, const Histogram*>> found;
  for (std::size_t place = 0; const Run& run : session_.runs.all()) {
    const std::vector<Survey>& surveys = run.results.current.surveys;
    const auto same = std::ranges::find(run.layer_names, session_.sources.layers()[layer()].name);
    if (run.is_shown && same != run.layer_names.end() && surveys.size() == run.layer_names.size())
      found.emplace_back(place, &histogram_in(surveys[same - run.layer_names.begin()]));
    ++place;
  }
  return found;
}

// From well under round-off to beyond the largest deviation. The axis holds still during a drag.
void HistogramPlot::fit_decades(const Histogram& histogram, double floor) {
  if (gesture_ != 0) return;
  const double sigma = calibration().value_or(Calibration()).sigma;
  decades_ = {std::max(kLowest, std::floor(floor > 0 ? decade_of(floor) - 4 : decade_of(sigma) - 6)),
              std::max(decade_of(sigma) + 3, decade_of(threshold().absolute(sigma)) + 1)};
  std::vector all{&histogram};
  std::ranges::copy(histograms_of_runs() | std::views::values, std::back_inserter(all));
  for (int bin = 0; bin < Histogram::kFiniteBins; ++bin) {
    if (std::ranges::any_of(all, [&](const Histogram* one) { return one->finite[bin] > 0; }))
      decades_.high = std::max(decades_.high, std::log10(Histogram::lower_edge(bin)) + kBinWidth);
  }
  decades_.high =
      std::clamp(std::ceil(decades_.high), decades_.low + 1, std::max(kHighest, decades_.low + 1));
}

// What lies left of the axis gathers in its first bar.
std::vector<chart::Point> HistogramPlot::counts_of(const Histogram& histogram) const {
  std::vector<chart::Point> counts;
  Count gathered = 0;
  for (int bin = 0; bin < Histogram::kFiniteBins; ++bin) {
    const double centre = std::log10(Histogram::lower_edge(bin)) + kBinWidth / 2;
    gathered += histogram.finite[bin];
    if (centre > decades_.low && gathered > 0)
      counts.push_back({centre, static_cast<double>(std::exchange(gathered, 0))});
  }
  return counts;
}

chart::Guide HistogramPlot::threshold_guide(const Histogram& histogram, double floor) const {
  const Threshold shown = threshold();
  const double in_force = std::max(shown.absolute(calibration().value_or(Calibration()).sigma), floor);
  return {.way = chart::Guide::Way::vertical,
          .at = threshold_decade().value_or(0),
          .text = title_of(field_).toStdString() + " = " + rounded_text(shown.value) +
                  (shown.in_sigma ? "σ" : "") + " skips " + percent_text(share_under(histogram, in_force), 1),
          .style = {chart::kRed},
          .labels_start = false};
}

chart::Chart HistogramPlot::describe() {
  const bool is_msd = field_ == Field::t1;
  chart::Chart chart{.x = {is_msd ? "MSD" : "R/CSD"},
                     .y = {is_msd ? "GEMMs" : "Rows and columns", {kLowestCount, 100}, true}};
  const std::optional<Calibration> known = calibration();
  if (!known) {
    chart.notice = waiting_notice(session_);
    return chart;
  }
  const Histogram& histogram = histogram_in(session_.measurements.results().current.surveys[layer()]);
  const double floor = is_msd ? known->gemm_floor() : known->line_floor();
  fit_decades(histogram, floor);
  const double span = decades_.high - decades_.low;
  const double non_finite = decades_.high + 0.16 * span;
  chart.x.title +=
      " of " + fontMetrics()
                   .elidedText(qt(session_.sources.layers()[layer()].name), Qt::ElideMiddle, width() * 2 / 3)
                   .toStdString();
  chart.x.range = {decades_.low, non_finite + 0.05 * span};
  chart.x.meaning = [=](double at) {
    return at == non_finite ? chart::Value("Inf, NaN") : chart::Value(std::pow(10, at));
  };
  const int stride = static_cast<int>(std::ceil(span / 5));
  for (auto decade = static_cast<int>(decades_.high); decade >= decades_.low; decade -= stride)
    chart.x.ticks.push_back({static_cast<double>(decade),
                             (decade == kHighest ? "≥" : "") + chart::power_text(std::pow(10, decade))});
  chart.x.ticks.push_back({non_finite, "NaN, ∞"});

  const double opacity = session_.measurements.current_is_stale() ? 0.3 : 0.85;
  chart::Series bars{is_msd ? "GEMMs" : "rows and columns",
                     {.colour = chart::kBlue, .opacity = opacity},
                     chart::Form::bars,
                     counts_of(histogram),
                     chart::Purpose::data,
                     kBinWidth};
  chart::Series last{"not finite",         {.colour = chart::kPink, .opacity = opacity},
                     chart::Form::bars,    {},
                     chart::Purpose::data, 0.04 * span};
  if (histogram.non_finite > 0)
    last.points.push_back({non_finite, static_cast<double>(histogram.non_finite)});
  chart.series = {bars, last};
  for (const auto& [place, own] : histograms_of_runs()) {
    chart::Style style = style_of_run(place);
    style.size = 4;
    chart.series.push_back(
        {label_of(session_.runs.all()[place]), style, chart::Form::points, counts_of(*own)});
  }
  // Room above the bars for the labels.
  for (const chart::Datum& datum : chart::data_of(chart))
    chart.y.range.include(4 * std::pow(datum.place.y, 1.3));
  if (floor > 0) chart.guides.push_back({chart::Guide::Way::vertical, decade_of(floor), "round-off"});
  if (threshold_decade()) chart.guides.push_back(threshold_guide(histogram, floor));
  if (!threshold_decade())
    chart.heading = "This layer's method has no " + title_of(field_).toStdString() + '.';
  return chart;
}

bool HistogramPlot::is_over_threshold(const QMouseEvent& event) const {
  constexpr double kReach = 10;
  const std::optional<double> pixel = threshold_pixel();
  return pixel && std::fabs(*pixel - event.position().x()) < kReach;
}

void HistogramPlot::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton && is_over_threshold(*event))
    gesture_ = session_.editor.begin_gesture();
  if (gesture_ == 0) Plot::mousePressEvent(event);
}

void HistogramPlot::mouseMoveEvent(QMouseEvent* event) {
  setCursor(gesture_ != 0 || is_over_threshold(*event) ? Qt::SplitHCursor : Qt::ArrowCursor);
  const std::optional<Calibration> known = calibration();
  if (gesture_ == 0 || !known) return Plot::mouseMoveEvent(event);
  const bool in_sigma = threshold().in_sigma && known->sigma > 0;
  const double absolute =
      std::pow(10, std::clamp(xAxis->pixelToCoord(event->position().x()), xAxis->range().lower, kHighest));
  // The line is the shown layer's, so the defaults are edited only while that layer follows them.
  const bool own = session_.selection.layers().empty() &&
                   session_.editor.config().overrides(session_.sources.layers()[layer()].name, field_);
  session_.editor.edit(
      own ? LayerIndices{layer()} : session_.selection.layers(), field_,
      qt(rounded_text(in_sigma ? absolute / known->sigma : absolute, 2)) + (in_sigma ? "sigma" : ""),
      gesture_);
}

void HistogramPlot::mouseReleaseEvent(QMouseEvent* event) {
  if (std::exchange(gesture_, 0) == 0) Plot::mouseReleaseEvent(event);
}

}  // namespace abft
