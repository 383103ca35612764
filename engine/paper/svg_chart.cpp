#include "engine/paper/svg_chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/common/text.h"

namespace abft {
namespace {

constexpr double kWidth = 400;
constexpr double kLeft = 54;
constexpr double kRight = kWidth - 18;
constexpr double kTop = 26;
constexpr double kBottom = 236;
constexpr double kLegendTop = kBottom + 54;
constexpr double kLineHeight = 16;

// Okabe and Ito's colours, each with a marker of its own.
constexpr std::array kColours{"#7F7F7F", "#D55E00", "#E69F00", "#CC79A7",
                              "#009E73", "#000000", "#56B4E9", "#0072B2"};
constexpr std::array kMarkers{"m-3-3l6 6m0-6l-6 6",
                              "m0-4l4 7h-8z",
                              "m0-4l4 4l-4 4l-4-4z",
                              "m0 4l4-7h-8z",
                              "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
                              "m-4 0h8m-4-4v8",
                              "m-3-3h6v6h-6z",
                              "m-3-4l7 4l-7 4z"};

struct Point {
  double decade;
  double percent;
  double low;
  double high;
};

struct Line {
  std::string name;
  std::vector<Point> points;
};

std::vector<Line> lines_of(const Figure& figure, const Chart& chart, const std::string& format) {
  std::vector<Line> lines;
  for (const OrderedJson& row : figure.rows) {
    const std::string name = row["series"];
    if (row["format"] != format || (!figure.plotted.empty() && std::ranges::count(figure.plotted, name) == 0))
      continue;
    auto line = std::ranges::find(lines, name, &Line::name);
    if (line == lines.end()) line = lines.insert(line, {name, {}});
    if (row[chart.x].is_null() || row[chart.y].is_null()) continue;
    const double y = row[chart.y];
    const auto end = [&](const std::string& key) {
      return 100 * (row.contains(key) && row[key].is_number() ? row[key].get<double>() : y);
    };
    line->points.push_back(
        {std::log10(row[chart.x].get<double>()), 100 * y, end(chart.y + "_low"), end(chart.y + "_high")});
  }
  return lines;
}

// Runs between whole steps, of which there are at most about six.
struct Scale {
  double from;
  double to;
  double step = 1;

  Scale(double lowest, double highest, double least_step) : step(least_step) {
    for (int rise = 0; highest - lowest > 6 * step; ++rise) step *= rise % 3 == 1 ? 2.5 : 2;
    from = step * std::floor(lowest / step + 1e-9);
    to = std::max(from + step, step * std::ceil(highest / step - 1e-9));
  }
  int steps() const { return static_cast<int>(std::lround((to - from) / step)); }
  double place(double value, double start, double end) const {
    return std::lerp(start, end, (value - from) / (to - from));
  }
};

std::string label(double x, double y, const char* anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     escaped(text));
}

std::string axes(const Chart& chart, const Scale& across, const Scale& up) {
  std::string svg;
  for (int tick = 0; tick <= across.steps(); ++tick) {
    const double decade = across.from + tick * across.step;
    const double x = across.place(decade, kLeft, kRight);
    svg += fmt::format(R"(<path d="M{:.1f} {}V{}" stroke="#ddd"/>)", x, kTop, kBottom) +
           label(x, kBottom + 16, "middle", rounded_text(std::pow(10, decade)));
  }
  for (int tick = 0; tick <= up.steps(); ++tick) {
    const double value = up.from + tick * up.step;
    const double y = up.place(value, kBottom, kTop);
    svg += fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="#ddd"/>)", kLeft, y, kRight) +
           label(kLeft - 6, y + 4, "end", rounded_text(value, 6));
  }
  return svg + label((kLeft + kRight) / 2, kBottom + 33, "middle", chart.x_title) +
         "<g transform=\"rotate(-90)\">" + label(-(kTop + kBottom) / 2, 14, "middle", chart.y_title) + "</g>";
}

std::string drawn(const Line& line, std::size_t style, const Scale& across, const Scale& up) {
  const auto at = [&](double decade, double percent) {
    return fmt::format("{:.1f} {:.1f} ", across.place(decade, kLeft, kRight),
                       up.place(percent, kBottom, kTop));
  };
  std::string path;
  std::string band;
  std::string markers;
  const std::size_t apart = 1 + line.points.size() / 16;
  for (std::size_t index = 0; const Point& point : line.points) {
    path += at(point.decade, point.percent);
    band.insert(0, at(point.decade, point.low)).append(at(point.decade, point.high));
    if (index++ % apart == 0) markers += 'M' + at(point.decade, point.percent) + kMarkers.at(style);
  }
  return fmt::format(
      R"(<polygon points="{1}" fill="{0}" opacity=".13"/><g fill="none" stroke="{0}" stroke-width="1.4">)"
      R"(<polyline points="{2}"/><path d="{3}"/></g>)",
      kColours.at(style), band, path, markers);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text))
    safe += std::string_view("<>&\"").find(letter) == std::string_view::npos
                ? std::string(1, letter)
                : fmt::format("&#{};", int{letter});
  return safe;
}

std::string svg_chart(const Figure& figure, const Chart& chart, const std::string& format) {
  const std::vector<Line> lines = lines_of(figure, chart, format);
  std::vector<double> decades;
  std::vector<double> percents{0, 100};
  for (const Line& line : lines) {
    for (const Point& point : line.points) {
      decades.push_back(point.decade);
      percents.push_back(point.percent);
    }
  }
  if (decades.empty()) return "<p>" + escaped(format + ", " + chart.y_title) + ": nothing to plot.</p>";
  const Scale across(std::ranges::min(decades), std::ranges::max(decades), 1);
  const Scale up(std::ranges::min(percents), std::ranges::max(percents), 10);
  std::string svg = label(kLeft, 16, "start", format) + axes(chart, across, up);
  const auto fits_half = [](const Line& line) { return line.name.size() <= 24; };
  const std::size_t columns = std::ranges::all_of(lines, fits_half) ? 2 : 1;
  double y = kLegendTop;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    // A few lines take the colours that differ most.
    const std::size_t style = lines.size() > 4 ? index % kColours.size() : std::array{7, 1, 4, 2}.at(index);
    const std::size_t row = index / columns;
    const double x = 30 + 185 * static_cast<double>(index % columns);
    y = kLegendTop + kLineHeight * static_cast<double>(row);
    svg += drawn(lines[index], style, across, up) + label(x + 24, y + 4, "start", lines[index].name) +
           fmt::format(R"(<path d="M{} {}h18m-9 0{}" fill="none" stroke="{}" stroke-width="1.4"/>)", x, y,
                       kMarkers.at(style), kColours.at(style));
  }
  return fmt::format(
      R"(<svg viewBox="0 0 {0} {1}" width="{0}" height="{1}" font-size="12" role="img" aria-label="{2}">{3}</svg>)",
      kWidth, y + kLineHeight, escaped(chart.y_title + " against " + chart.x_title), svg);
}

}  // namespace abft
