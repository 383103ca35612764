#pragma once

#include "engine/figure/svg_marks.h"

// Draws one chart of a figure, black on white.
namespace abft::chart {

// The room that the axes' text takes around the plotting area. Panels share the largest, and so line up.
struct Margins {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

Margins margins_of(const Chart& chart, const SvgPen& pen);
std::string svg_panel(const Chart& chart, const Box& plotting_area, const SvgPen& pen);

}  // namespace abft::chart
