#pragma once

#include <span>

#include "engine/common/files.h"
#include "engine/figure/chart.h"

// Draws what `tolerance`, `tune` and `vulnerability` print as JSON.
namespace abft {

inline constexpr std::size_t kMostPanels = 8;  // Of any figure.

bool holds_answer(const Path& path);

// A panel for each file, or none where all hold curves.
std::vector<chart::Chart> answer_charts(std::span<const Path> files);

}  // namespace abft
