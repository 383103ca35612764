#include "engine/figure/cost_chart.h"

#include "engine/protection/overhead.h"

namespace abft {

chart::Chart cost_by_size_chart() {
  constexpr int kSmallest = 4;
  constexpr int kLargest = 4096;
  chart::Chart chart{.x = {"Size n of the matrices", {kSmallest / 1.3, kLargest * 1.3}, true},
                     .y = {"Extra operations (% of the product's)", {0.01, 300}, true},
                     .series = {{"checking, and repairing an error", {chart::kRed, chart::Marker::triangle}},
                                {"checking alone", {chart::kBlue, chart::Marker::square}}},
                     .guides = {{.at = 100, .text = "computing it twice", .labels_start = false}}};
  for (int size = kSmallest; size <= kLargest; size *= 4) {
    const Count side = size;
    const std::array<Tally, 2> tallies{
        {{.checked = 1, .alarms = 1, .corrected = 1, .lines_located = 2 * side, .cells_located = side * side},
         {.checked = 1}}};
    for (std::size_t series = 0; series < tallies.size(); ++series)
      chart.series[series].points.push_back(
          {static_cast<double>(size),
           100 * cost_of(tallies.at(series), GemmShape::plain(size, size, size), 1).overhead()});
    chart.x.ticks.push_back({static_cast<double>(size), std::to_string(size)});
  }
  return chart;
}

}  // namespace abft
