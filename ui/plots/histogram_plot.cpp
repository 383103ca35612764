#include "ui/plots/histogram_plot.h"

#include "engine/common/text.h"
#include "engine/config/values.h"
#include "ui/text.h"

namespace abft {
namespace {

constexpr double kLowest = Histogram::kLowestDecade;
constexpr double kHighest = 12;
constexpr double kNonFinite = 17.75;
constexpr double kBinWidth = 1.0 / Histogram::kBinsPerDecade;
constexpr double kLowestCount = 0.5;
constexpr QRgb kThresholdColour = 0xD55E00;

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
           threshold == Field::t1 ? "MSD" : "R/CSD", threshold == Field::t1 ? "GEMMs" : "Rows, columns"),
      field_(threshold) {
  connect(&session.selection, &LayerSelection::changed, this, &Plot::redraw_soon);
  use_log_scale(*yAxis);
  yAxis->ticker()->setTickCount(3);
  yAxis->setSubTicks(false);
  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  for (int decade = Histogram::kLowestDecade; decade < kHighest; decade += 6)
    ticker->addTick(decade, decade == 0 ? "1" : QString("1e%1").arg(decade));
  ticker->addTick(kHighest, "≥1e12");
  ticker->addTick(kNonFinite, "NaN, ∞");
  ticker->setSubTickCount(0);
  xAxis->setTicker(ticker);
  fit_axes({}, 1e-4);
}

QVariant HistogramPlot::value_at(const QCPAxis& axis, double coordinate) const {
  if (&axis == yAxis) return coordinate + kLowestCount;
  return coordinate == kNonFinite ? QVariant("Inf, NaN") : QVariant(std::pow(10, coordinate));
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
  return result.samples > 0 ? result.layers[layer()].calibration : std::nullopt;
}

std::optional<double> HistogramPlot::threshold_pixel() const {
  const std::optional<Calibration> known = calibration();
  if (!known || !applies(field_, session_.editor.settings_of({layer()}))) return std::nullopt;
  return xAxis->coordToPixel(
      std::max(decade_of(threshold().absolute(known->sigma)), xAxis->range().lower + kBinWidth));
}

void HistogramPlot::fit_axes(const Histogram& histogram, double floor) {
  const Count tallest = std::max(std::ranges::max(histogram.finite), histogram.non_finite);
  // Room above the bars for the labels.
  yAxis->setRange(kLowestCount, 4 * std::pow(std::max(static_cast<double>(tallest), 10.0), 1.35));
  if (gesture_ == 0)
    xAxis->setRange(std::max(kLowest - 2 * kBinWidth, std::floor(decade_of(floor)) - 6), kNonFinite + 1.25);
}

void HistogramPlot::add_bars(const Histogram& histogram) {
  const auto add = [&](double width, QColor colour) {
    auto* bars = new QCPBars(xAxis, yAxis);
    colour.setAlpha(session_.measurements.current_is_stale() ? 70 : 220);
    bars->setName(field_ == Field::t1 ? "GEMMs" : "rows and columns");
    bars->setWidth(width);
    bars->setPen(Qt::NoPen);
    bars->setBrush(colour);
    bars->setBaseValue(kLowestCount);
    return bars;
  };
  const auto add_count = [](QCPBars& bars, double at, Count count) {
    if (count > 0) bars.addData(at, static_cast<double>(count) - kLowestCount);
  };
  QCPBars* finite = add(kBinWidth, QColor(0x0072B2));
  // What lies left of the axis gathers in its first bar.
  Count gathered = 0;
  for (int bin = 0; bin < Histogram::kFiniteBins; ++bin) {
    const double centre = std::log10(Histogram::lower_edge(bin)) + kBinWidth / 2;
    gathered += histogram.finite[bin];
    if (centre > xAxis->range().lower) add_count(*finite, centre, std::exchange(gathered, 0));
  }
  add_count(*add(1, QColor(0xCC79A7)), kNonFinite, histogram.non_finite);
}

void HistogramPlot::add_threshold(const Histogram& histogram, double floor) {
  const std::optional<double> pixel = threshold_pixel();
  if (!pixel) {
    add_label(title_of(field_) + " is not used by this method", {xAxis->range().upper, 0},
              Qt::AlignRight | Qt::AlignTop, ink(150));
    return;
  }
  const double at = xAxis->pixelToCoord(*pixel);
  const Threshold shown = threshold();
  const double in_force = std::max(shown.absolute(calibration().value_or(Calibration()).sigma), floor);
  const QString text = title_of(field_) + " = " + qt(rounded_text(shown.value)) +
                       (shown.in_sigma ? "σ" : "") + " skips " +
                       qt(percent_text(share_under(histogram, in_force), 1));
  add_line(Qt::Vertical, at, QPen(QColor(kThresholdColour), 2.5));
  const bool fits_right = *pixel + fontMetrics().horizontalAdvance(text + "    ") < axisRect()->right();
  add_label(text, {fits_right ? at : xAxis->range().upper, 0},
            (fits_right ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignTop, QColor(kThresholdColour))
      ->setBrush(paper());
}

void HistogramPlot::rebuild() {
  const std::optional<Calibration> known = calibration();
  if (!known) return;
  const Survey& survey = session_.measurements.results().current.surveys[layer()];
  const bool msd = field_ == Field::t1;
  const Histogram& histogram = msd ? survey.msd : survey.rcsd;
  const double floor = msd ? known->gemm_floor() : known->line_floor();
  xAxis->setLabel((msd ? "MSD of " : "R/CSD of ") +
                  fontMetrics().elidedText(qt(session_.sources.layers()[layer()].name), Qt::ElideMiddle,
                                           width() * 2 / 3));
  fit_axes(histogram, floor);
  add_bars(histogram);
  add_line(Qt::Vertical, decade_of(floor), QPen(ink(150), 1, Qt::DashLine));
  const double label_end =
      xAxis->pixelToCoord(axisRect()->left() + fontMetrics().horizontalAdvance("round-off  "));
  add_label("round-off", {std::max(decade_of(floor), label_end), 0}, Qt::AlignRight | Qt::AlignTop, ink(170));
  add_threshold(histogram, floor);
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
