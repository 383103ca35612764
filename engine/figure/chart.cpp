#include "engine/figure/chart.h"

#include <algorithm>
#include <array>

namespace abft::chart {

Style numbered_style(std::size_t index) {
  constexpr std::array kColours{kBlue, kRed, kGreen, kOrange, kPink, kSky, kGrey};
  constexpr std::array kMarkers{Marker::square, Marker::triangle,      Marker::circle, Marker::diamond,
                                Marker::plus,   Marker::triangle_down, Marker::cross,  Marker::disc};
  return {kColours.at(index % kColours.size()), kMarkers.at(index % kMarkers.size())};
}

double Scale::share_of(double coordinate) const {
  // What a log scale has no place for lies far before its start.
  constexpr double kFarOutside = 100;
  coordinate = drawn_at(coordinate);
  const double share = !is_logarithmic  ? (coordinate - range.low) / (range.high - range.low)
                       : coordinate > 0 ? std::log(coordinate / range.low) / std::log(range.high / range.low)
                                        : -kFarOutside;
  return std::clamp(is_reversed ? 1 - share : share, -kFarOutside, kFarOutside);
}

std::vector<Datum> data_of(const Chart& chart) {
  std::vector<Datum> data;
  const auto add = [&](const std::string& series, const Point& point, double colour) {
    data.push_back({series, chart.x.value_at(point.x), chart.y.value_at(point.y), point, colour});
  };
  if (const std::optional<ColourMap>& map = chart.map) {
    for (int column = 0; column < map->columns; ++column) {
      for (int row = 0; row < map->rows; ++row) {
        if (!std::isnan(map->at(column, row)))
          add(map->name, {map->origin.x + column, map->origin.y + row}, map->at(column, row));
      }
    }
  }
  for (const Series& series : chart.series) {
    for (const Point& point : series.points) {
      if (series.purpose == Purpose::data && !std::isnan(point.y)) add(series.name, point, NAN);
    }
  }
  return data;
}

double band_opacity(const Chart& chart) {
  const auto lines = std::ranges::count(chart.series, Form::line, &Series::form);
  return std::clamp(0.4 / static_cast<double>(std::max<std::ptrdiff_t>(lines, 1)), 0.06, 0.14);
}

std::uint32_t map_colour(double share) {
  constexpr std::array<std::uint32_t, 5> kStops{0x440154, 0x3B528B, 0x21918C, 0x5EC962, 0xFDE725};
  const double place = std::clamp(share, 0.0, 1.0) * (kStops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(place), kStops.size() - 2);
  std::uint32_t colour = 0;
  for (const int shift : {0, 8, 16}) {
    const double level = std::lerp(kStops.at(stop) >> shift & 0xFF, kStops.at(stop + 1) >> shift & 0xFF,
                                   place - static_cast<double>(stop));
    colour |= static_cast<std::uint32_t>(std::lround(level)) << shift;
  }
  return colour;
}

}  // namespace abft::chart
