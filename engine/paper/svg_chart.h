#pragma once

#include "engine/paper/figure.h"

// Draws the report's charts.
namespace abft {

// The chart of a figure's rows in one format, as an <svg> element with its legend.
std::string svg_chart(const Figure& figure, const Chart& chart, const std::string& format);

// Text that stays text in HTML and SVG.
std::string escaped(std::string_view text);

}  // namespace abft
