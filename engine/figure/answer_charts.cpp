#include "engine/figure/answer_charts.h"

#include <map>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/measures/figure_text.h"
#include "engine/results/printed_results.h"
#include "kernels/common/host_device.h"

namespace abft {
namespace {

constexpr std::size_t kMostNamedRows = 32;

// A figure that is not known is printed as null.
double number_in(const Json& json, const char* key) {
  return json.at(key).is_null() ? NAN : json.at(key).get<double>();
}

// Of long lists, only some names fit.
chart::Scale scale_of_names(const std::string& title, const std::vector<std::string>& names) {
  chart::Scale scale{title, {-0.5, static_cast<double>(names.size()) - 0.5}};
  for (std::size_t at = 0; at < names.size(); at += divide_up(names.size(), kMostNamedRows))
    scale.ticks.push_back({static_cast<double>(at), names[at]});
  scale.meaning = [names](double at) { return names.at(std::lround(at)); };
  return scale;
}

chart::Chart tolerance_chart(const Json& methods) {
  chart::Series found{"", {chart::kBlue, chart::Marker::disc}, chart::Form::points};
  chart::Range bers{INFINITY, 0};
  std::vector<std::string> names;
  for (const Json& method : methods) {
    const chart::Point point{static_cast<double>(names.size()), number_in(method, "ber"),
                             number_in(method, "ber_low"), number_in(method, "ber_high")};
    names.push_back(method.at("method"));
    for (const double ber : {point.y, point.low, point.high}) bers.include(ber);
    if (!std::isnan(point.y)) found.points.push_back(point);
  }
  chart::Chart chart{
      scale_of_names("Method", names), {"Tolerable BER", bers.padded(2, {1e-12, 1e-3}), true}, {found}};
  chart.x.has_long_ticks = true;
  chart.heading = "For a loss of at most " + percent_text(methods.at(0).at("max_drop"));
  return chart;
}

chart::Chart vulnerability_chart(const Json& cells, const std::string& kind) {
  constexpr int kBits = 64;
  std::map<std::string, int> row_of;
  std::vector<std::string> names;
  int bits = 1;
  for (const Json& cell : cells) {
    if (row_of.emplace(cell.at(kind), names.size()).second) names.push_back(cell.at(kind));
    const int bit = cell.at("bit");
    if (bit < 0 || bit >= kBits) throw InputError("has a bit that no format has. Print it again.");
    bits = std::max(bits, bit + 1);
  }
  chart::Chart chart{{"Bit", {-0.5, bits - 0.5}}, scale_of_names(capitalised(kind), names)};
  chart.x.is_reversed = chart.y.is_reversed = true;
  const auto rows = static_cast<int>(names.size());
  chart::ColourMap& colours =
      chart.map.emplace(chart::ColourMap{"SDC rate",
                                         {"SDC rate after one fault (%)", {0, 1}},
                                         bits,
                                         rows,
                                         {},
                                         std::vector<double>(Index{bits} * rows, NAN)});
  for (const Json& cell : cells)
    colours.scale.range.include(colours.at(cell.at("bit"), row_of[cell.at(kind)]) =
                                    100 * number_in(cell, "sdc_rate"));
  return chart;
}

chart::Chart tuning_chart(const Json& printed) {
  const bool has_perplexity = printed.at("held_out").contains("perplexity");
  chart::Chart chart{
      {"Overhead (%)", {INFINITY, 0}, true},
      {has_perplexity ? "Perplexity rise (%)" : "Accuracy drop (points)", {INFINITY, 0}, true}};
  const auto add = [&](const std::string& name, chart::Style style, const Json& trials, const char* stage) {
    constexpr double kFloor = 0.01;
    chart::Series series{name, style, chart::Form::points};
    for (const Json& trial : trials) {
      if (trial.is_null() || (stage && trial.at("stage") != stage)) continue;
      const chart::Point& point =
          series.points.emplace_back(100 * number_in(trial, "overhead"), 100 * number_in(trial, "drop"));
      chart.x.range.include(std::max(point.x, kFloor));
      chart.y.range.include(std::max(point.y, kFloor));
    }
    chart.series.push_back(std::move(series));
  };
  add("trials", {.colour = chart::kGrey, .marker = chart::Marker::circle, .size = 4}, printed.at("trials"),
      "search");
  add("paper's method", {chart::kOrange, chart::Marker::triangle}, Json::array({printed.at("paper_method")}),
      nullptr);
  add("best uniform setting", {chart::kGreen, chart::Marker::square},
      Json::array({printed.at("best_uniform")}), nullptr);
  add("winner, held out", {chart::kBlue, chart::Marker::disc}, Json::array({printed.at("trials").back()}),
      nullptr);
  for (chart::Scale* scale : {&chart.x, &chart.y}) {
    scale->range = scale->range.padded(1.5, {0.01, 100});
    scale->has_floor = true;
  }
  return chart;
}

std::optional<chart::Chart> answer_chart(const Json& printed) try {
  const auto has_list = [&](const char* key) {
    return printed.contains(key) && printed[key].is_array() && !printed[key].empty();
  };
  if (has_list("methods")) return tolerance_chart(printed["methods"]);
  if (has_list("trials") && printed.contains("held_out")) return tuning_chart(printed);
  if (!has_list("cells")) return std::nullopt;
  // Where a role stands for many layers, as in a language model, the roles say more.
  constexpr std::size_t kLayersInARole = 4;
  const bool by_role =
      has_list("roles") && printed["cells"].size() > kLayersInARole * printed["roles"].size();
  return vulnerability_chart(printed[by_role ? "roles" : "cells"], by_role ? "role" : "layer");
} catch (const Json::exception& error) {
  throw InputError("is damaged: " + cause_of(error) + ". Print it again.");
}

}  // namespace

bool holds_answer(const Path& path) try {
  return answer_chart(read_printed(path)).has_value();
} catch (const InputError&) {
  return false;  // Whatever reads it next says what is wrong.
}

std::vector<chart::Chart> answer_charts(std::span<const Path> files) {
  std::vector<chart::Chart> panels;
  for (const Path& file : files) {
    if (extension_of(file) == ".study") continue;
    if (const auto panel = within(file, [&] { return answer_chart(read_printed(file)); }))
      panels.push_back(*panel);
  }
  if (!panels.empty() && (panels.size() != files.size() || panels.size() > kMostPanels))
    throw InputError(
        "The results of `tolerance`, `tune` and `vulnerability` get a panel each, up to 8, and share no "
        "figure with curves. Plot them apart.");
  return panels;
}

}  // namespace abft
