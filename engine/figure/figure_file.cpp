#include "engine/figure/figure_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "engine/figure/conversion.h"
#include "engine/figure/svg_panel.h"

namespace abft::chart {
namespace {

constexpr double kPointsPerMillimetre = 72 / 25.4;
constexpr double kNarrowestPanelInEm = 24;
constexpr double kPrintResolution = 600;
constexpr double kMostPixelsAcross = 4096;

// One for each name, with dashes for the lines that only colour and marker would tell apart.
std::vector<Series> legend_of(std::span<const Chart> panels) {
  std::vector<Series> entries;
  for (const Chart& panel : panels) {
    for (const Series& series : panel.series) {
      if (series.is_in_legend() && std::ranges::count(entries, series.name, &Series::name) == 0)
        entries.push_back({series.name, series.style, series.form, {}, series.purpose});
    }
  }
  const auto is_solid = [](const Series& entry) { return entry.style.dashes == Dashes::solid; };
  if (!std::ranges::all_of(entries, is_solid)) return entries;
  constexpr std::array kTurns{Dashes::solid, Dashes::dashed, Dashes::dotted, Dashes::dash_dot,
                              Dashes::dash_dot_dot};
  for (std::size_t turn = 0; Series& entry : entries) {
    if (entry.form == Form::line && entry.purpose == Purpose::data)
      entry.style.dashes = kTurns.at(turn++ % kTurns.size());
  }
  return entries;
}

// Returns its height.
double draw_legend(std::string& svg, std::span<const Series> entries, double width, const SvgPen& pen) {
  const double em = pen.em();
  Place next{0.5 * em, 0.9 * em};
  for (const Series& entry : entries) {
    const double length = 4 * em + pen.width_of(entry.name);
    if (next.x + length - em > width && next.x > em) next = {0.5 * em, next.y + 1.35 * em};
    const auto [x, y] = next;
    if (has_bars(entry.form))
      svg += SvgPen::rectangle({x + 1.2 * em, y - 0.4 * em, 1.2 * em, 0.8 * em}, entry.style.colour,
                               entry.style.opacity);
    if (has_line(entry.form)) svg += pen.line(std::array<Place, 2>{{{x, y}, {x + 2.6 * em, y}}}, entry.style);
    svg += pen.markers(std::array<Place, 1>{{{x + 1.3 * em, y}}}, entry.style) +
           pen.text(entry.name, {x + 3 * em, y}, Anchor::start);
    next.x += length;
  }
  return entries.empty() ? 0 : next.y + 0.9 * em;
}

// With letters for a caption to refer to, and the legend's dashes.
std::vector<Chart> for_print(std::span<const Chart> panels, std::span<const Series> legend) {
  std::vector<Chart> printed(panels.begin(), panels.end());
  for (char letter = 'a'; Chart& panel : printed) {
    if (panels.size() > 1) panel.heading = fmt::format("({}) {}", letter++, panel.heading);
    for (Series& series : panel.series) {
      const auto entry = std::ranges::find(legend, series.name, &Series::name);
      if (entry != legend.end()) series.style.dashes = entry->style.dashes;
    }
  }
  return printed;
}

OrderedJson cell_of(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  return std::isnan(std::get<double>(value)) ? OrderedJson() : OrderedJson(std::get<double>(value));
}

}  // namespace

std::string figure_svg(std::span<const Chart> panels, const Layout& layout) {
  const SvgPen pen(layout.font_size);
  const double width = layout.width * kPointsPerMillimetre;
  const std::vector<Series> legend = legend_of(panels);
  std::string body;
  const double top = draw_legend(body, legend, width, pen);

  const std::vector<Chart> printed = for_print(panels, legend);
  const auto count = static_cast<int>(printed.size());
  const int most_across = std::max(1, static_cast<int>(width / (kNarrowestPanelInEm * pen.em())));
  const int rows = (count + most_across - 1) / most_across;
  const int columns = (count + rows - 1) / std::max(rows, 1);
  Margins margins;
  std::vector<std::string> titles;
  for (const Chart& panel : printed) {
    const Margins own = margins_of(panel, pen);
    for (const auto side : {&Margins::left, &Margins::top, &Margins::right, &Margins::bottom})
      margins.*side = std::max(margins.*side, own.*side);
    titles.push_back(panel.y.title + " against " + panel.x.title);
  }
  const double panel_width = width / std::max(columns, 1);
  const double area_width = std::max(panel_width - margins.left - margins.right, 4 * pen.em());
  const double area_height =
      std::max(area_width * (panel_width > 40 * pen.em() ? 0.45 : 0.68), 11 * pen.em());
  const double panel_height = margins.top + area_height + margins.bottom;
  for (int index = 0; index < count; ++index) {
    const auto [row, column] = std::div(index, columns);
    body += svg_panel(printed[index],
                      {column * panel_width + margins.left, top + row * panel_height + margins.top,
                       area_width, area_height},
                      pen);
  }
  const double height = top + rows * panel_height;
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" class="abft-figure" width="{0:.2f}pt" height="{1:.2f}pt" viewBox="0 0 {0:.2f} {1:.2f}" )"
      R"(font-family="Helvetica, Arial, sans-serif" font-size="{2}" role="img" aria-label="{3}">)"
      "\n{4}{5}\n</svg>\n",
      width, height, layout.font_size, escaped(fmt::format("{}", fmt::join(titles, "; "))),
      SvgPen::rectangle({0, 0, width, height}, 0xFFFFFF), body);
}

std::string figure_csv(std::span<const Chart> panels) {
  const bool has_map = std::ranges::any_of(panels, [](const Chart& one) { return one.map.has_value(); });
  std::vector<OrderedJson> rows;
  for (const Chart& panel : panels) {
    const std::string colour_title = panel.map ? panel.map->scale.title : "";
    for (const Datum& datum : data_of(panel)) {
      OrderedJson& row = rows.emplace_back(OrderedJson{{"series", datum.series},
                                                       {"x_title", panel.x.title},
                                                       {"x", cell_of(datum.x)},
                                                       {"y_title", panel.y.title},
                                                       {"y", cell_of(datum.y)},
                                                       {"y_low", cell_of(datum.place.low)},
                                                       {"y_high", cell_of(datum.place.high)}});
      if (has_map) row.update({{"colour_title", colour_title}, {"colour", cell_of(datum.colour)}});
    }
  }
  if (rows.empty()) throw InputError("would have no rows, as nothing is plotted yet.");
  return csv_text(rows);
}

void check_figure_name(const Path& path) {
  const std::string ending = extension_of(path);
  within(path, [&] {
    if (ending != ".pdf" && ending != ".svg" && ending != ".png" && ending != ".csv")
      throw InputError("has no known ending. Use .pdf, .svg, .png or .csv.");
  });
}

void write_figure(const Path& path, std::span<const Chart> panels, const Layout& layout) {
  check_figure_name(path);
  write_file(path, within(path, [&] {
               const std::string ending = extension_of(path);
               if (ending == ".csv") return figure_csv(panels);
               const std::string svg = figure_svg(panels, layout);
               if (ending == ".png")
                 return png_of(svg, std::min(kPrintResolution, kMostPixelsAcross * 25.4 / layout.width));
               return ending == ".pdf" ? pdf_of(svg) : svg;
             }));
}

}  // namespace abft::chart
