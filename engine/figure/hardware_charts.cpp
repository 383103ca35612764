#include "engine/figure/hardware_charts.h"

#include <fmt/format.h>

#include "engine/common/text.h"
#include "engine/config/hardware_settings.h"
#include "engine/figure/curve_chart.h"
#include "engine/measures/figure_text.h"

namespace abft {
namespace {

constexpr int kMostTicks = 8;
constexpr int kMostNumberedCells = 8;

std::string saving_text(const VoltagePoint& point) { return percent_text(1 - point.energy, 1); }

chart::Scale side_of_array(const char* title, int size) {
  chart::Scale scale{title, {-0.5, size - 0.5}};
  for (int at = 0; at < size; at += divide_up(size, kMostTicks))
    scale.ticks.push_back({static_cast<double>(at), std::to_string(at)});
  return scale;
}

}  // namespace

chart::Chart voltage_chart(std::span<const VoltageCurve> curves, const ModelInfo& model,
                           bool is_illustration) {
  chart::Chart chart{.x = {"Supply voltage (V)", {INFINITY, -INFINITY}},
                     .y = {"Net energy (% of unprotected, at nominal)", {95, 105}},
                     .guides = {{.at = 100, .text = "no saving"}},
                     .heading = std::string("Each curve ends at its lowest voltage") +
                                (is_illustration ? ", in an illustrative table" : "")};
  for (const VoltageCurve& curve : curves) {
    chart::Series line{method_text(curve.config, model),
                       style_of(curve.config.common_method(model.layer_names()))};
    for (const VoltagePoint& point : curve.points) {
      if (!point.meets_target) continue;
      line.points.push_back({point.level.volts, 100 * point.energy});
      for (const double room : {0.99, 1.01}) chart.x.range.include(room * point.level.volts);
      for (const double room : {-3, 3}) chart.y.range.include(100 * point.energy + room);
    }
    std::ranges::reverse(line.points);
    chart.series.push_back(std::move(line));
  }
  if (chart.x.range.low > chart.x.range.high) chart.x.range = {0.6, 1};
  return chart;
}

std::vector<std::vector<std::string>> voltage_table(std::span<const VoltageCurve> curves,
                                                    const ModelInfo& model) {
  std::vector<std::vector<std::string>> rows{
      {"Method", "Lowest voltage", "BER", "Drop", "Energy saved", "Most saved"}};
  for (const VoltageCurve& curve : curves) {
    rows.push_back({method_text(curve.config, model), "none", "", "", "", ""});
    const VoltagePoint* lowest = curve.lowest();
    if (!lowest) continue;
    rows.back() = {rows.back().front(),
                   fmt::format("{} V", lowest->level.volts),
                   exact_text(lowest->level.ber),
                   drop_text(lowest->drop.value),
                   saving_text(*lowest),
                   fmt::format("{} at {} V", saving_text(*curve.cheapest()), curve.cheapest()->level.volts)};
  }
  return rows;
}

std::string voltage_verdict(std::span<const VoltageCurve> curves, const ModelInfo& model, double allowed_drop,
                            bool is_illustration) {
  std::string text = "No voltage meets the target.";
  if (const VoltagePoint* best = curves.front().cheapest()) {
    text = fmt::format("The least energy is with {} at {} V, which {} {} after paying for protection.",
                       method_text(curves.front().config, model), best->level.volts,
                       best->energy <= 1 ? "saves" : "adds", percent_text(std::abs(1 - best->energy), 1));
  }
  const auto is_undecided = [&](const VoltageCurve& curve) {
    if (curve.points.empty() || curve.points.back().meets_target) return false;
    return curve.points.back().drop.value <= allowed_drop;
  };
  if (std::ranges::any_of(curves, is_undecided))
    text += " Where only the drop's interval misses the target, more samples may allow a lower voltage.";
  if (is_illustration) text += " The table of voltages is an illustration, and no measurement of any chip.";
  return text;
}

chart::Chart harm_chart(std::span<const ElementHarm> map, const SystolicArray& array) {
  chart::Chart chart{side_of_array("Column of the array", array.columns),
                     side_of_array("Row of the array", array.rows)};
  chart.y.is_reversed = true;
  chart::ColourMap& colours =
      chart.map.emplace(chart::ColourMap{text_of(array),
                                         {"SDC rate with this element broken (%)", {0, 1}},
                                         array.columns,
                                         array.rows,
                                         {},
                                         std::vector<double>(Index{array.rows} * array.columns, NAN),
                                         std::max(array.rows, array.columns) <= kMostNumberedCells});
  for (const ElementHarm& element : map)
    colours.scale.range.include(colours.at(element.column, element.row) = 100 * element.sdc_rate.value);
  return chart;
}

}  // namespace abft
