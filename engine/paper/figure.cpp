#include "engine/paper/figure.h"

#include <algorithm>
#include <utility>

namespace abft {
namespace {

chart::Chart chart_of(const Figure& figure, const Columns& columns, const std::string& format) {
  chart::Chart chart{
      .x = {columns.x_title, {INFINITY, 0}, true}, .y = {columns.y_title, {0, 100}}, .heading = format};
  for (const OrderedJson& row : figure.rows) {
    const std::string name = row["series"];
    if (row["format"] != format || (!figure.plotted.empty() && std::ranges::count(figure.plotted, name) == 0))
      continue;
    auto series = std::ranges::find(chart.series, name, &chart::Series::name);
    if (series == chart.series.end())
      series = chart.series.insert(series, {name, chart::numbered_style(chart.series.size())});
    const auto number = [&](const std::string& key) {
      return row.contains(key) && row[key].is_number() ? row[key].get<double>() : NAN;
    };
    const chart::Point point{number(columns.x), 100 * number(columns.y), 100 * number(columns.y + "_low"),
                             100 * number(columns.y + "_high")};
    if (std::isnan(point.x + point.y)) continue;
    series->points.push_back(point);
    chart.x.range.include(point.x);
    chart.y.range.include(point.y);
  }
  if (chart.x.range.high == 0) chart.notice = "Nothing to plot.";
  chart.x.range = chart.x.range.padded(1.4, {1, 10});
  chart.y.range.high *= 1.04;
  return chart;
}

}  // namespace

std::vector<std::vector<chart::Chart>> Figure::panels() const {
  std::vector<std::vector<chart::Chart>> by_format;
  std::string last_format;
  for (const OrderedJson& row : rows) {
    const std::string format = row["format"];
    if (std::exchange(last_format, format) == format) continue;
    std::vector<chart::Chart>& own = by_format.emplace_back();
    for (const Columns& columns : charts) own.push_back(chart_of(*this, columns, format));
  }
  return by_format;
}

}  // namespace abft
