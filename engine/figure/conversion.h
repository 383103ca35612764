#pragma once

#include <string>

// Turns a figure's SVG into the other forms, so that one drawing serves all of them. That takes desktop
// libraries, so in a build without the window both functions throw an InputError.
namespace abft::chart {

std::string pdf_of(const std::string& svg);
std::string png_of(const std::string& svg, double dots_per_inch);

}  // namespace abft::chart
