#include "ui/plots/chart_drawing.h"

#include "engine/figure/ticks.h"
#include "ui/text.h"

namespace abft {
namespace {

using namespace chart;

constexpr int kMostTicks = 10;

QColor faded(QColor colour, double opacity) {
  colour.setAlphaF(static_cast<float>(colour.alphaF() * opacity));
  return colour;
}

class Drawing {
 public:
  Drawing(QCustomPlot& plot, const Chart& chart)
      : plot_(plot), chart_(chart), palette_(QApplication::palette()) {}

  void draw() {
    plot_.clearPlottables();
    plot_.clearItems();
    plot_.setBackground(palette_.color(QPalette::Base));
    const int line = plot_.fontMetrics().height();
    const bool slanted = chart_.x.has_long_ticks;
    set_up(*plot_.xAxis, chart_.x, plot_.width() / (slanted ? 3 * line : 4 * line));
    set_up(*plot_.yAxis, chart_.y, plot_.height() / (5 * line / 2));
    plot_.xAxis->setTickLabelRotation(slanted ? -30 : 0);
    // The first name slants out to the left.
    const int left = slanted && !chart_.x.ticks.empty()
                         ? plot_.fontMetrics().horizontalAdvance(qt(chart_.x.ticks.front().text))
                         : 0;
    plot_.axisRect()->setMinimumMargins(
        {left * 9 / 10, chart_.heading.empty() ? 8 : line + 6, chart_.map ? 6 : line + 4, 0});
    if (chart_.map) draw(*chart_.map);
    for (const Series& series : is_empty_ ? std::span<const Series>() : chart_.series) draw(series);
    for (const Guide& guide : is_empty_ ? std::span<const Guide>() : chart_.guides) draw(guide);
    label(chart_.heading, {0, 0}, Qt::AlignLeft | Qt::AlignBottom, ink(0.75))->setClipToAxisRect(false);
    if (!chart_.notice.empty())
      label(chart_.notice, {0.5, 0.5}, Qt::AlignCenter, ink(0.7))->setBrush(palette_.color(QPalette::Base));
  }

 private:
  QColor ink(double opacity) const { return colour_of({.opacity = opacity}, palette_); }

  void set_up(QCPAxis& axis, const Scale& scale, int most_ticks) const {
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    // An empty chart's numbers would mean nothing.
    for (const Tick& tick :
         is_empty_ ? std::vector<Tick>()
                   : ticks_of(scale, scale.has_long_ticks ? most_ticks : std::min(most_ticks, kMostTicks)))
      ticker->addTick(tick.at, qt(tick.text));
    axis.setTicker(ticker);
    axis.setSubTicks(false);
    axis.setScaleType(scale.is_logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    axis.setRange(scale.range.low, scale.range.high);
    axis.setRangeReversed(scale.is_reversed);
    axis.setLabel(qt(scale.title));
    axis.setLabelPadding(3);
    axis.setBasePen(ink(0.35));
    axis.setTickPen(ink(0.35));
    axis.setTickLength(0, 3);
    axis.setLabelColor(ink(1));
    axis.setTickLabelColor(ink(0.75));
    axis.setLabelFont(plot_.font());
    axis.setTickLabelFont(plot_.font());
    axis.grid()->setPen(QPen(ink(scale.has_long_ticks ? 0 : 0.08), 0));
    axis.grid()->setZeroLinePen(Qt::NoPen);
  }

  // The place is in shares of the plotting area, from its top left.
  QCPItemText* label(const std::string& text, QPointF place, Qt::Alignment alignment,
                     const QColor& colour) const {
    auto* item = new QCPItemText(&plot_);
    item->setText(qt(text));
    item->setFont(plot_.font());
    item->setColor(colour);
    item->setPadding({4, 1, 4, 1});
    item->setPositionAlignment(alignment);
    item->position->setType(QCPItemPosition::ptAxisRectRatio);
    item->position->setCoords(place);
    return item;
  }

  QCPColorScale& colour_scale() const {
    if (plot_.plotLayout()->columnCount() == 1) {
      auto* scale = new QCPColorScale(&plot_);
      scale->setRangeDrag(false);
      scale->setBarWidth(10);
      QCPColorGradient gradient;
      for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0})
        gradient.setColorStopAt(share, map_colour(share));
      gradient.setNanHandling(QCPColorGradient::nhTransparent);
      scale->setGradient(gradient);
      plot_.plotLayout()->addElement(0, 1, scale);
      auto* margins = new QCPMarginGroup(&plot_);
      plot_.axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
      scale->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
    }
    return *static_cast<QCPColorScale*>(plot_.plotLayout()->element(0, 1));
  }

  void draw(const ColourMap& map) const {
    QCPColorScale& scale = colour_scale();
    scale.setDataScaleType(map.scale.is_logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    scale.setDataRange({map.scale.range.low, map.scale.range.high});
    set_up(*scale.axis(), map.scale, 5);
    if (map.cells.empty()) return;
    auto* cells = new QCPColorMap(plot_.xAxis, plot_.yAxis);
    cells->setColorScale(&scale);
    cells->setInterpolate(false);
    // A map of one column has no width of its own.
    const double half = map.columns == 1 ? 0.5 : 0;
    cells->data()->setSize(map.columns, map.rows);
    cells->data()->setRange({map.origin.x - half, map.origin.x + map.columns - 1 + half},
                            {map.origin.y, map.origin.y + map.rows - 1});
    for (int index = 0; index < map.columns * map.rows; ++index) {
      const auto [column, row] = std::div(index, map.rows);
      const double value = map.at(column, row);
      cells->data()->setCell(column, row, value);
      if (!map.shows_numbers || std::isnan(value)) continue;
      label(QString::number(value, 'f', 1).toStdString(),
            {chart_.x.share_of(map.origin.x + column), 1 - chart_.y.share_of(map.origin.y + row)},
            Qt::AlignCenter, map.scale.share_of(value) > 0.5 ? Qt::black : Qt::white);
    }
  }

  QCPGraph* graph_of(const Series& series, double Point::* height) const {
    QCPGraph* graph = plot_.addGraph();
    graph->setPen(Qt::NoPen);
    graph->setAdaptiveSampling(false);
    for (const Point& point : series.points) {
      if (height == &Point::y || !std::isnan(point.*height))
        graph->addData(point.x, chart_.y.drawn_at(point.*height));
    }
    return graph;
  }

  void draw_path(std::span<const Point> points, const QPen& pen) const {
    auto* path = new QCPCurve(plot_.xAxis, plot_.yAxis);
    path->setPen(pen);
    for (const Point& point : points) path->addData(point.x, chart_.y.drawn_at(point.y));
  }

  void draw_whiskers(const Series& series, Colour colour) const {
    std::vector<Point> ends;
    for (const Point& point : series.points) {
      if (!std::isnan(point.low))
        ends.insert(ends.end(), {{point.x, point.low}, {point.x, point.high}, {point.x, NAN}});
    }
    if (!ends.empty())
      draw_path(ends, pen_of({.colour = colour, .opacity = 0.55 * series.style.opacity}, palette_, 1));
  }

  void draw_bars(const Series& series) {
    auto* bars = new QCPBars(plot_.xAxis, plot_.yAxis);
    const double foot = chart_.y.is_logarithmic ? chart_.y.range.low : 0;
    const bool is_stacked = series.form == Form::stacked_bars;
    bars->setPen(Qt::NoPen);
    bars->setBrush(colour_of(series.style, palette_));
    bars->setWidth(series.bar_width);
    bars->setStackingGap(0);
    bars->setBaseValue(foot);
    for (const Point& point : series.points) bars->addData(point.x, point.y - (is_stacked ? 0 : foot));
    if (is_stacked) bars->moveAbove(last_bars_);
    last_bars_ = bars;
    draw_whiskers(series, {});
  }

  void draw(const Series& series) {
    if (has_bars(series.form)) return draw_bars(series);
    if (series.form == Form::line && series.purpose != Purpose::data)
      return draw_path(series.points, pen_of(series.style, palette_, 1));
    if (series.form == Form::points || series.points.size() == 1) {
      draw_whiskers(series, series.style.colour);
    } else if (series.style.opacity == 1) {
      QCPGraph* high = graph_of(series, &Point::high);
      high->setChannelFillGraph(graph_of(series, &Point::low));
      high->setAntialiasedFill(false);
      high->setBrush(faded(colour_of(series.style, palette_), band_opacity(chart_)));
    }
    QCPGraph* line = graph_of(series, &Point::y);
    line->setPen(pen_of(series.style, palette_));
    line->setScatterStyle(marker_of(series.style, palette_));
    line->setLineStyle(series.form == Form::points  ? QCPGraph::lsNone
                       : series.form == Form::steps ? QCPGraph::lsStepCenter
                                                    : QCPGraph::lsLine);
  }

  void draw(const Guide& guide) const {
    const bool is_level = guide.way == Guide::Way::horizontal;
    const double share = is_level ? 1 - chart_.y.share_of(guide.at) : chart_.x.share_of(guide.at);
    auto* line = new QCPItemStraightLine(&plot_);
    Style style = guide.style;
    if (!style.colour) style.opacity *= 0.7;
    line->setPen(pen_of(style, palette_, style.colour ? 2.5 : 1));
    for (const auto& [point, along] : {std::pair{line->point1, 0.0}, std::pair{line->point2, 1.0}}) {
      point->setType(QCPItemPosition::ptAxisRectRatio);
      point->setCoords(is_level ? QPointF(along, share) : QPointF(share, along));
    }
    if (guide.text.empty()) return;
    const QColor colour = colour_of(style, palette_);
    if (is_level) {
      label(guide.text, {guide.labels_start ? 0.0 : 1.0, share},
            (guide.labels_start ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignBottom, colour);
      return;
    }
    // The label keeps within the plot, and one on the left lies lower, so that two never meet.
    const double area = std::max(plot_.axisRect()->width(), 1);
    const double width = (plot_.fontMetrics().horizontalAdvance(qt(guide.text)) + 12) / area;
    const bool is_left = guide.labels_start ? share > width : share + width > 1;
    const double top =
        guide.labels_start ? 1.2 * plot_.fontMetrics().height() / std::max(plot_.axisRect()->height(), 1) : 0;
    label(guide.text, {std::max(is_left ? share - width : share + 2 / area, 0.0), top},
          Qt::AlignLeft | Qt::AlignTop, colour)
        ->setBrush(faded(palette_.color(QPalette::Base), 0.8));
  }

  QCustomPlot& plot_;
  const Chart& chart_;
  QPalette palette_;
  bool is_empty_ = !chart_.notice.empty() && data_of(chart_).empty();
  QCPBars* last_bars_ = nullptr;
};

}  // namespace

QColor colour_of(const Style& style, const QPalette& palette) {
  QColor colour = style.colour ? QColor(*style.colour) : palette.color(QPalette::Text);
  constexpr float kLeastLightness = 0.52F;
  if (palette.color(QPalette::Base).lightnessF() < 0.5F && colour.lightnessF() < kLeastLightness)
    colour = QColor::fromHslF(colour.hslHueF(), 0.85F * colour.hslSaturationF(), kLeastLightness).toRgb();
  return faded(colour, style.opacity);
}

QPen pen_of(const Style& style, const QPalette& palette, double width) {
  constexpr std::array kStyles{Qt::SolidLine, Qt::DotLine, Qt::DashLine, Qt::DashDotLine, Qt::DashDotDotLine};
  return {colour_of(style, palette), width, kStyles.at(static_cast<std::size_t>(style.dashes))};
}

QCPScatterStyle marker_of(const Style& style, const QPalette& palette) {
  using enum QCPScatterStyle::ScatterShape;
  constexpr std::array kShapes{
      ssCross, ssTriangle,    ssDiamond,     ssCircle, ssSquare, ssPlus, ssTriangleInverted,
      ssDisc,  ssCrossSquare, ssCrossCircle, ssStar,   ssNone};
  return {kShapes.at(static_cast<std::size_t>(style.marker)), QPen(colour_of(style, palette), 1.2),
          Qt::NoBrush, style.size};
}

void draw_chart(QCustomPlot& plot, const Chart& chart) { Drawing(plot, chart).draw(); }

}  // namespace abft
