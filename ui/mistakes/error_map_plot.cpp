#include "ui/mistakes/error_map_plot.h"

#include "ui/text.h"

namespace abft {
namespace {

QRectF outline_of(const Tile& tile) {
  return {QPointF(tile.columns.begin - 0.5, tile.rows.begin - 0.5),
          QSizeF(tile.columns.size(), tile.rows.size())};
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

ErrorMapPlot::ErrorMapPlot(Session& session) : Plot(session, "error_map", "Column of Y", "Row of Y") {
  yAxis->setRangeReversed(true);
  for (QCPAxis* axis : {xAxis, yAxis}) {
    const auto whole_numbers = QSharedPointer<QCPAxisTickerFixed>::create();
    whole_numbers->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    axis->setTicker(whole_numbers);
    axis->setSubTicks(false);
    axis->grid()->setVisible(false);
  }
  add_legend();
}

void ErrorMapPlot::show_drawing(Drawing drawing) {
  drawing_ = std::move(drawing);
  reset_zoom();
}

void ErrorMapPlot::add_paths(const QString& name, const QPen& pen, const std::vector<QPolygonF>& paths) {
  auto* curve = new QCPCurve(xAxis, yAxis);
  curve->setPen(pen);
  curve->setAntialiased(false);
  for (const QPolygonF& path : paths) {
    for (const QPointF point : path) curve->addData(point.x(), point.y());
    curve->addData(path.back().x(), qQNaN());
  }
  curve->removeFromLegend();
  // Its corners are no data, so the legend gets an empty stand-in.
  if (!name.isEmpty()) add_series(name, pen.color(), QCPScatterStyle::ssNone)->setPen(pen);
}

void ErrorMapPlot::rebuild() {
  const QSize size = drawing_.size;
  xAxis->setRange(-0.5, std::max(size.width(), 1) - 0.5);
  yAxis->setRange(-0.5, std::max(size.height(), 1) - 0.5);
  if (size.isEmpty()) return add_notice("Choose an image on the left.");
  const QRectF whole = outline_of({{0, size.height()}, {0, size.width()}});
  std::vector<QPolygonF> grid;
  constexpr int kMostTilesAcross = 150;  // More would fill the plot.
  const int block =
      std::max(size.width(), size.height()) <= kMostTilesAcross * drawing_.block ? drawing_.block : 0;
  for (int x = block; block > 0 && x < size.width(); x += block)
    grid.push_back({{x - 0.5, whole.top()}, {x - 0.5, whole.bottom()}});
  for (int y = block; block > 0 && y < size.height(); y += block)
    grid.push_back({{whole.left(), y - 0.5}, {whole.right(), y - 0.5}});
  add_paths({}, ink(30), grid);
  std::vector<QPolygonF> tiles;
  std::ranges::transform(drawing_.searched, std::back_inserter(tiles),
                         [](const Tile& tile) { return QPolygonF(outline_of(tile)); });
  add_paths("searched", ink(150), tiles);
  std::vector<QPolygonF> lines;
  for (const Tile& line : drawing_.lines) {
    const QRectF box = outline_of(line);
    const QPointF half = box.width() > 1 ? QPointF(box.width() / 2, 0) : QPointF(0, box.height() / 2);
    lines.push_back({box.center() - half, box.center() + half});
  }
  add_paths("flagged", QPen(QColor(0xE69F00), 2), lines);
  for (const auto& [fate, name, colour, shape] :
       {std::tuple{Fate::missed, "missed", 0xD55E00, QCPScatterStyle::ssCross},
        std::tuple{Fate::corrected, "corrected", 0x009E73, QCPScatterStyle::ssDisc},
        std::tuple{Fate::replaced, drawing_.replaced.c_str(), 0x0072B2, QCPScatterStyle::ssSquare}}) {
    QCPGraph* series = add_series(name, QColor(colour), shape, 6);
    series->setAdaptiveSampling(false);
    for (const QPoint place : drawing_.marks[fate]) series->addData(place.x(), place.y());
  }
}

}  // namespace abft
