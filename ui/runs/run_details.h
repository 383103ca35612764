#pragma once

#include "engine/results/window_study.h"

// The tables of the Runs page, each with its headings first.
namespace abft {

using Rows = std::vector<std::vector<std::string>>;

// Its figures, with how far those of `now` differ where the two can be compared.
std::vector<std::string> figures_of(const Run& run, const Run* now);

Rows differences_between(const Run& kept, const Run& now);
Rows points_of(const Run& printed);

}  // namespace abft
