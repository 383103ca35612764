#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// Describes a chart without drawing it. The window draws the description on screen, and the exports and the
// paper's report draw it as SVG, so that all show the same.
namespace abft::chart {

// As 0xRRGGBB. Unset: that of the text, which depends on the theme.
using Colour = std::optional<std::uint32_t>;

// Okabe and Ito's, which stay apart for colour-blind readers.
inline constexpr std::uint32_t kBlue = 0x0072B2;
inline constexpr std::uint32_t kSky = 0x56B4E9;
inline constexpr std::uint32_t kGreen = 0x009E73;
inline constexpr std::uint32_t kOrange = 0xE69F00;
inline constexpr std::uint32_t kRed = 0xD55E00;
inline constexpr std::uint32_t kPink = 0xCC79A7;
inline constexpr std::uint32_t kGrey = 0x999999;

enum class Marker : std::uint8_t {
  cross,
  triangle,
  diamond,
  circle,
  square,
  plus,
  triangle_down,
  disc,
  crossed_square,
  crossed_circle,
  star,
  none
};

enum class Dashes : std::uint8_t { solid, dotted, dashed, dash_dot, dash_dot_dot };

struct Style {
  Colour colour;
  Marker marker = Marker::none;
  Dashes dashes = Dashes::solid;
  double size = 6;  // Of the marker, in pixels.
  double opacity = 1;
};

// Colours and markers for series that have none of their own.
Style numbered_style(std::size_t index);

// A y that is NaN breaks a line. The ends of the interval are NaN where there is none.
struct Point {
  double x = 0;
  double y = 0;
  double low = NAN;
  double high = NAN;
};

// A line shows its intervals as a band, and the others as whiskers. Stacked bars stand on those before them.
enum class Form : std::uint8_t { line, steps, points, bars, stacked_bars };

inline bool has_line(Form form) { return form == Form::line || form == Form::steps; }
inline bool has_bars(Form form) { return form == Form::bars || form == Form::stacked_bars; }

// A drawing, such as the edges of tiles, is exported but is no data. A cursor is only for the screen.
enum class Purpose : std::uint8_t { data, drawing, cursor };

struct Series {
  std::string name;  // Without one, it is not in the legend.
  Style style;
  Form form = Form::line;
  std::vector<Point> points;
  Purpose purpose = Purpose::data;
  double bar_width = 0.8;

  bool is_in_legend() const { return !name.empty() && purpose != Purpose::cursor && !points.empty(); }
};

struct Range {
  double low = 0;
  double high = 1;

  void include(double value) { *this = {std::fmin(low, value), std::fmax(high, value)}; }

  // With room at both ends of a log scale, or `if_empty` where nothing above 0 was included.
  Range padded(double factor, Range if_empty) const {
    return high > 0 ? Range{low / factor, high * factor} : if_empty;
  }

  bool operator==(const Range&) const = default;
};

struct Tick {
  double at;
  std::string text;
};

using Value = std::variant<double, std::string>;

struct Scale {
  std::string title;
  Range range;
  bool is_logarithmic = false;
  std::vector<Tick> ticks;  // Empty: round numbers.
  bool has_floor = false;   // What is under the range is drawn at its start, as a log scale has no 0.
  bool is_reversed = false;
  bool has_long_ticks = false;  // They are names, and are slanted.

  // What a coordinate stands for, where that is not the number itself.
  std::function<Value(double)> meaning;

  Value value_at(double coordinate) const { return meaning ? meaning(coordinate) : coordinate; }

  double drawn_at(double coordinate) const {
    return has_floor && coordinate < range.low ? range.low : coordinate;
  }

  // Where a coordinate lies, from 0 at the axis's start to 1 at its end.
  double share_of(double coordinate) const;
};

// A labelled line across the whole chart, such as a target or a threshold.
struct Guide {
  enum class Way : std::uint8_t { horizontal, vertical };

  Way way = Way::horizontal;
  double at = 0;
  std::string text;
  Style style{.dashes = Dashes::dashed};
  Purpose purpose = Purpose::drawing;
  bool labels_start = true;  // The label is at the left end, or on the left side.
};

// A grid of colours. Cell (i, j) has its centre at (origin.x + i, origin.y + j).
struct ColourMap {
  std::string name;
  Scale scale;
  int columns = 0;
  int rows = 0;
  Point origin;
  std::vector<double> cells;  // Column by column. NaN is left blank.
  bool shows_numbers = false;

  double& at(int column, int row) { return cells[static_cast<std::size_t>(column) * rows + row]; }
  double at(int column, int row) const { return cells[static_cast<std::size_t>(column) * rows + row]; }
};

struct Chart {
  Scale x;
  Scale y;
  std::vector<Series> series;  // Later ones lie on top.
  std::vector<Guide> guides;
  std::optional<ColourMap> map;
  std::string heading;
  std::string notice;  // Says why there is nothing to see yet.
};

// One point or cell, as the reader knows it.
struct Datum {
  std::string series;
  Value x;
  Value y;
  Point place;
  double colour = NAN;  // The value of a map's cell.
};

std::vector<Datum> data_of(const Chart& chart);

// The bands of many lines are paler, so that together they hide nothing.
double band_opacity(const Chart& chart);

// Viridis, which reads in grey too.
std::uint32_t map_colour(double share);

}  // namespace abft::chart
