#pragma once

#include "engine/figure/chart.h"

namespace abft {

// For teaching: what checking a square product costs as it grows, against computing it twice.
chart::Chart cost_by_size_chart();

}  // namespace abft
