#pragma once

#include <span>

#include "engine/common/files.h"
#include "engine/figure/chart.h"

// Lays charts out as the panels of one figure, and writes it in the form that a file's name asks for.
namespace abft::chart {

struct ColumnWidth {
  const char* name;
  const char* title;
  double millimetres;
};

inline constexpr auto kColumnWidths = std::to_array<ColumnWidth>(
    {{"single", "One column", 85}, {"double", "Two columns", 178}, {"slide", "A slide", 254}});

struct Layout {
  static constexpr Range kWidths{40, 500};
  static constexpr Range kFontSizes{4, 32};

  double width = 178;    // In millimetres.
  double font_size = 8;  // In points.
};

// Panels stand side by side as far as they stay readable, under one legend. Lines differ in dashes and
// markers as well as in colour, so that the figure reads in grey.
std::string figure_svg(std::span<const Chart> panels, const Layout& layout);

// A row for each point, with its interval.
std::string figure_csv(std::span<const Chart> panels);

// Throws unless the name ends in a form that can be written: .pdf, .svg, .png or .csv.
void check_figure_name(const Path& path);
void write_figure(const Path& path, std::span<const Chart> panels, const Layout& layout);

}  // namespace abft::chart
