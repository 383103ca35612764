#pragma once

#include "ui/plots/plot.h"

namespace abft {

// As PNG, PDF or CSV, by the name's ending.
void export_plot(Plot& plot, const Path& path);
void ask_where_to_export(Plot& plot);

}  // namespace abft
