#pragma once

#include <qcustomplot.h>

#include "engine/figure/chart.h"

// Draws a chart's description with QCustomPlot, in the colours of the theme.
namespace abft {

// Dark colours are lightened on a dark ground.
QColor colour_of(const chart::Style& style, const QPalette& palette);
QPen pen_of(const chart::Style& style, const QPalette& palette, double width = 1.7);
QCPScatterStyle marker_of(const chart::Style& style, const QPalette& palette);

// Replaces all that the plot shows.
void draw_chart(QCustomPlot& plot, const chart::Chart& chart);

}  // namespace abft
