#pragma once

#include "ui/plots/plot.h"

// Names the series of plots.
namespace abft {

QPixmap legend_sample(const chart::Style& style, chart::Form form, double pixel_ratio);

using NameFilter = std::function<bool(const std::string& name)>;

// The plots side by side on one card, under one legend. It lists all series, or those that pass the filter.
QWidget* with_legend(const std::vector<Plot*>& plots, const NameFilter& filter = {});

}  // namespace abft
