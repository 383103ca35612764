#include "engine/figure/svg_panel.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "engine/figure/ticks.h"

namespace abft::chart {
namespace {

constexpr int kUsualTicks = 6;
constexpr double kSlant = -35;
constexpr std::size_t kMostMarkersOnLine = 24;

double widest_tick(const Scale& scale, const SvgPen& pen) {
  double widest = 0;
  for (int most = 2; most <= kUsualTicks; ++most) {
    for (const Tick& tick : ticks_of(scale, most)) widest = std::max(widest, pen.width_of(tick.text));
  }
  return widest;
}

class Panel {
 public:
  Panel(const Chart& chart, const Box& box, const SvgPen& pen) : chart_(chart), box_(box), pen_(pen) {}

  std::string draw() {
    std::string inside = chart_.map ? cells(*chart_.map) : "";
    for (const Series& series : chart_.series) {
      if (series.purpose != Purpose::cursor) inside += drawn(series);
    }
    for (const Guide& guide : chart_.guides) {
      if (guide.purpose != Purpose::cursor) inside += drawn(guide);
    }
    // An inner <svg> clips, and needs no id that might clash with those of a page.
    return axes() + (chart_.map ? colour_bar(chart_.map->scale) : "") +
           pen_.text(chart_.heading, {box_.left, box_.top - 0.9 * pen_.em()}, Anchor::start) +
           fmt::format(R"(<svg x="{0:.2f}" y="{1:.2f}" width="{2:.2f}" height="{3:.2f}" )"
                       R"(viewBox="{0:.2f} {1:.2f} {2:.2f} {3:.2f}">{4}</svg>)",
                       box_.left, box_.top, box_.width, box_.height, inside) +
           pen_.text(chart_.notice, {box_.left + box_.width / 2, box_.top + box_.height / 2}, Anchor::middle);
  }

 private:
  double across(double x) const { return box_.left + box_.width * chart_.x.share_of(x); }
  double up(double y) const {
    return std::isnan(y) ? NAN : box_.bottom() - box_.height * chart_.y.share_of(y);
  }
  int most_upright_ticks() const {
    return std::min(kUsualTicks, static_cast<int>(box_.height / (1.8 * pen_.em())));
  }

  std::string rule(Place from, Place to, double opacity) const {
    return pen_.line(std::array{from, to}, {.opacity = opacity}, 0.5);
  }

  std::string axes() const {
    const double em = pen_.em();
    const double grid = chart_.map ? 0 : 0.1;
    const bool slanted = chart_.x.has_long_ticks;
    std::string svg;
    for (const Tick& tick : ticks_of(chart_.x, static_cast<int>(box_.width / ((slanted ? 2.2 : 3.6) * em)))) {
      const double x = across(tick.at);
      svg += rule({x, box_.top}, {x, box_.bottom()}, grid) +
             rule({x, box_.bottom()}, {x, box_.bottom() + 0.3 * em}, 1) +
             pen_.text(tick.text, {x, box_.bottom() + (slanted ? 0.8 : 1.15) * em},
                       slanted ? Anchor::end : Anchor::middle, slanted ? kSlant : 0);
    }
    for (const Tick& tick : ticks_of(chart_.y, most_upright_ticks())) {
      const double y = up(tick.at);
      svg += rule({box_.left, y}, {box_.right(), y}, grid) +
             rule({box_.left - 0.3 * em, y}, {box_.left, y}, 1) +
             pen_.text(tick.text, {box_.left - 0.5 * em, y}, Anchor::end);
    }
    return svg + rule({box_.left, box_.top}, {box_.left, box_.bottom()}, 1) +
           rule({box_.left, box_.bottom()}, {box_.right(), box_.bottom()}, 1) +
           pen_.text(chart_.x.title,
                     {box_.left + box_.width / 2, box_.bottom() + margins_of(chart_, pen_).bottom - 0.8 * em},
                     Anchor::middle) +
           pen_.text(chart_.y.title,
                     {box_.left - widest_tick(chart_.y, pen_) - 1.3 * em, box_.top + box_.height / 2},
                     Anchor::middle, -90);
  }

  Box box_between(double left, double right, double low, double high) const {
    return {across(left), up(high), across(right) - across(left), up(low) - up(high)};
  }

  std::string cells(const ColourMap& map) const {
    std::string fills;
    std::string numbers;
    for (const Datum& cell : data_of({.map = map})) {
      const auto [x, y, low, high] = cell.place;
      const double share = map.scale.share_of(cell.colour);
      fills += SvgPen::rectangle(box_between(x - 0.5, x + 0.5, y - 0.5, y + 0.5), map_colour(share));
      if (!map.shows_numbers || box_.width / map.columns < 2.3 * pen_.em()) continue;
      numbers += pen_.text(fmt::format("{:.1f}", cell.colour), {across(x), up(y)}, Anchor::middle, 0,
                           share > 0.5 ? 0 : 0xFFFFFF);
    }
    return R"(<g shape-rendering="crispEdges">)" + fills + "</g>" + numbers;
  }

  std::string colour_bar(const Scale& scale) const {
    constexpr int kSteps = 48;
    const double em = pen_.em();
    const double left = box_.right() + 0.6 * em;
    std::string svg = R"(<g shape-rendering="crispEdges">)";
    for (int step = 0; step < kSteps; ++step)
      svg += SvgPen::rectangle({left, box_.top, 0.8 * em, box_.height * (kSteps - step) / kSteps},
                               map_colour((step + 0.5) / kSteps));
    svg += "</g>";
    for (const Tick& tick : ticks_of(scale, most_upright_ticks()))
      svg += pen_.text(tick.text, {left + 1.1 * em, box_.bottom() - box_.height * scale.share_of(tick.at)},
                       Anchor::start);
    return svg + pen_.text(scale.title,
                           {left + 1.9 * em + widest_tick(scale, pen_), box_.top + box_.height / 2},
                           Anchor::middle, -90);
  }

  std::string band(const Series& series) const {
    std::vector<Place> corners;
    for (const Point& point : series.points) {
      if (std::isnan(point.low + point.high)) continue;
      corners.insert(corners.begin(), {across(point.x), up(point.low)});
      corners.push_back({across(point.x), up(point.high)});
    }
    return SvgPen::area(corners, series.style.colour, band_opacity(chart_) * series.style.opacity);
  }

  std::string whiskers(const Series& series) const {
    std::vector<Place> places;
    for (const Point& point : series.points)
      places.insert(places.end(),
                    {{across(point.x), up(point.low)}, {across(point.x), up(point.high)}, {NAN, NAN}});
    return pen_.line(
        places, {.colour = series.form == Form::bars ? Colour() : series.style.colour, .opacity = 0.6}, 0.6);
  }

  std::string bars(const Series& series) {
    if (series.form == Form::bars) tops_.clear();
    std::string svg;
    for (const Point& point : series.points) {
      const double foot = std::exchange(tops_[point.x], tops_[point.x] + point.y);
      svg += SvgPen::rectangle(
          box_between(point.x - series.bar_width / 2, point.x + series.bar_width / 2, foot, foot + point.y),
          series.style.colour, series.style.opacity);
    }
    return svg;
  }

  std::string drawn(const Series& series) {
    if (has_bars(series.form)) return bars(series) + whiskers(series);
    std::vector<Place> places;
    places.reserve(series.points.size());
    for (const Point& point : series.points) places.push_back({across(point.x), up(point.y)});
    if (series.form == Form::points || places.size() == 1)
      return whiskers(series) + pen_.markers(places, series.style);
    if (series.form == Form::steps) {
      for (std::size_t next = 1; next < places.size(); next += 3) {
        const double middle = (places[next - 1].x + places[next].x) / 2;
        places.insert(places.begin() + static_cast<std::ptrdiff_t>(next),
                      {{middle, places[next - 1].y}, {middle, places[next].y}});
      }
    }
    const std::string line = band(series) + pen_.line(places, series.style);
    std::erase_if(places, [apart = 1 + places.size() / kMostMarkersOnLine,
                           index = 0U](Place /*one*/) mutable { return index++ % apart != 0; });
    return line + pen_.markers(places, series.style);
  }

  std::string drawn(const Guide& guide) const {
    const double em = pen_.em();
    if (guide.way == Guide::Way::horizontal) {
      const double y = up(guide.at);
      return pen_.line(std::array<Place, 2>{{{box_.left, y}, {box_.right(), y}}}, guide.style, 0.6) +
             pen_.text(guide.text,
                       {guide.labels_start ? box_.left + 0.4 * em : box_.right() - 0.4 * em, y - 0.75 * em},
                       guide.labels_start ? Anchor::start : Anchor::end, 0, guide.style.colour);
    }
    const double x = across(guide.at);
    const double width = pen_.width_of(guide.text) + 0.8 * em;
    const double left =
        std::max(box_.left, std::min(guide.labels_start ? x - width : x, box_.right() - width));
    return pen_.line(std::array<Place, 2>{{{x, box_.top}, {x, box_.bottom()}}}, guide.style, 0.8) +
           pen_.text(guide.text, {left + width / 2, box_.top + (guide.labels_start ? 1.9 : 0.7) * em},
                     Anchor::middle, 0, guide.style.colour);
  }

  const Chart& chart_;
  Box box_;
  const SvgPen& pen_;
  std::map<double, double> tops_;  // Of the bars so far, by their x.
};

}  // namespace

Margins margins_of(const Chart& chart, const SvgPen& pen) {
  const double em = pen.em();
  const double names =
      chart.x.has_long_ticks ? widest_tick({.range = chart.x.range, .ticks = chart.x.ticks}, pen) : 0;
  const double first_name = names > 0 ? pen.width_of(chart.x.ticks.front().text) : 0;
  return {std::max(widest_tick(chart.y, pen) + 2.1 * em, 0.82 * first_name),
          (chart.heading.empty() ? 0.7 : 1.8) * em,
          chart.map ? widest_tick(chart.map->scale, pen) + 3.4 * em : 1.3 * em,
          names > 0 ? 0.57 * names + 2.6 * em : 3.3 * em};
}

std::string svg_panel(const Chart& chart, const Box& plotting_area, const SvgPen& pen) {
  return Panel(chart, plotting_area, pen).draw();
}

}  // namespace abft::chart
