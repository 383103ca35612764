#pragma once

#include "ui/plots/plot.h"

// Saves a plot to a file.
namespace abft {

// As PNG, PDF or CSV, by the ending of the name that the user gives.
void ask_where_to_export(Plot& plot, const Session& session);

}  // namespace abft
