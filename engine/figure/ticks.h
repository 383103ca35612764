#pragma once

#include <array>
#include <string_view>

#include "engine/figure/chart.h"

// Chooses and writes the numbers along an axis.
namespace abft::chart {

// The raised digits from 0 to 9, and then the minus.
inline constexpr std::array<std::string_view, 11> kSuperscripts{"⁰", "¹", "²", "³", "⁴", "⁵",
                                                                "⁶", "⁷", "⁸", "⁹", "⁻"};

std::string power_text(double value);  // "10⁻⁸" or "3×10⁻⁸"

// Plain where that is short, and else as a power. Both have a real minus.
std::string number_text(double value);

// Those within the scale's range: its own, or round numbers, and at most about so many.
std::vector<Tick> ticks_of(const Scale& scale, int most);

}  // namespace abft::chart
