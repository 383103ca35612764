#include "ui/mistakes/error_map_plot.h"

namespace abft {
namespace {

QRectF outline_of(const Tile& tile) {
  return {QPointF(tile.columns.begin - 0.5, tile.rows.begin - 0.5),
          QSizeF(tile.columns.size(), tile.rows.size())};
}

chart::Series paths_of(const std::string& name, const chart::Style& style,
                       const std::vector<QPolygonF>& paths) {
  chart::Series series{name, style, chart::Form::line, {}, chart::Purpose::drawing};
  for (const QPolygonF& path : paths) {
    for (const QPointF point : path) series.points.push_back({point.x(), point.y()});
    series.points.push_back({path.back().x(), NAN});
  }
  return series;
}

}  // namespace

ErrorMapPlot::Drawing::Drawing(const ErrorMap& map)
    : size(map.columns, map.rows), block(map.protection.block), searched(map.searched_tiles()) {
  replaced = info_of(map.protection.uncorrectable).replaced;
  searched.resize(std::min(searched.size(), kMostMarks));
  for (const Tile& tile : searched) std::ranges::copy(map.faulty_lines(tile), std::back_inserter(lines));
  lines.resize(std::min(lines.size(), kMostMarks));
  const auto error_in = [&](const std::vector<float>& y, QPoint place) {
    const Index at = map.at(place.y(), place.x());
    return std::fmin(std::abs(static_cast<double>(y[at]) - map.clean[at]), qInf());
  };
  for (int row = 0; row < map.rows; ++row) {
    for (int column = 0; column < map.columns; ++column) {
      if (map.fate(row, column) == Fate::untouched) continue;
      marks[map.fate(row, column)].emplace_back(column, row);
      largest_left = std::max(largest_left, error_in(map.repaired, {column, row}));
    }
  }
  for (auto& [fate, places] : marks) {
    counts[fate] = places.size();
    std::ranges::sort(places, std::greater(), [&](QPoint place) { return error_in(map.faulty, place); });
    places.resize(std::min(places.size(), kMostMarks));
  }
}

ErrorMapPlot::ErrorMapPlot(Session& session) : Plot(session, "error_map", "Error map") {}

void ErrorMapPlot::show_drawing(Drawing drawing) {
  drawing_ = std::move(drawing);
  reset_zoom();
}

chart::Chart ErrorMapPlot::describe() {
  const QSize size = drawing_.size;
  chart::Chart chart{
      .x = {"Column of Y", {-0.5, std::max(size.width(), 8) - 0.5}},
      .y = {.title = "Row of Y", .range = {-0.5, std::max(size.height(), 8) - 0.5}, .is_reversed = true}};
  if (size.isEmpty()) {
    chart.notice = "A chosen sample's errors appear here.";
    return chart;
  }
  const QRectF whole = outline_of({{0, size.height()}, {0, size.width()}});
  std::vector<QPolygonF> grid;
  constexpr int kMostTilesAcross = 150;  // More would fill the plot.
  const int block =
      std::max(size.width(), size.height()) <= kMostTilesAcross * drawing_.block ? drawing_.block : 0;
  for (int x = block; block > 0 && x < size.width(); x += block)
    grid.push_back({{x - 0.5, whole.top()}, {x - 0.5, whole.bottom()}});
  for (int y = block; block > 0 && y < size.height(); y += block)
    grid.push_back({{whole.left(), y - 0.5}, {whole.right(), y - 0.5}});
  chart.series.push_back(paths_of("", {.opacity = 0.12}, grid));
  std::vector<QPolygonF> tiles;
  std::ranges::transform(drawing_.searched, std::back_inserter(tiles),
                         [](const Tile& tile) { return QPolygonF(outline_of(tile)); });
  chart.series.push_back(paths_of("searched", {.opacity = 0.6}, tiles));
  std::vector<QPolygonF> lines;
  for (const Tile& line : drawing_.lines) {
    const QRectF box = outline_of(line);
    const QPointF half = box.width() > 1 ? QPointF(box.width() / 2, 0) : QPointF(0, box.height() / 2);
    lines.push_back({box.center() - half, box.center() + half});
  }
  chart.series.push_back(paths_of("flagged", {chart::kOrange}, lines));
  using chart::Marker;
  for (const auto& [fate, name, style] :
       {std::tuple{Fate::missed, "missed", chart::Style{chart::kRed, Marker::cross}},
        std::tuple{Fate::corrected, "corrected", chart::Style{chart::kGreen, Marker::disc}},
        std::tuple{Fate::replaced, drawing_.replaced.c_str(), chart::Style{chart::kBlue, Marker::square}}}) {
    chart::Series& series = chart.series.emplace_back(name, style, chart::Form::points);
    for (const QPointF place : drawing_.marks[fate]) series.points.push_back({place.x(), place.y()});
  }
  return chart;
}

}  // namespace abft
