#pragma once

#include "engine/paper/figure.h"
#include "engine/paper/series.h"

// Runs the experiments behind the paper's figures.
namespace abft {

inline constexpr std::array kPaperFigures{1, 2, 3, 7, 8, 9, 10, 11, 12};

// Runs the experiment behind one of those figures.
Figure run_experiment(int number, Sweeper& sweeper);

// Those of figure 7 and of the summary: each method untuned, and tuned where it has been.
std::vector<std::pair<Method, Series>> method_series(const Sweeper& sweeper);

}  // namespace abft
