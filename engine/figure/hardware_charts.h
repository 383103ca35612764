#pragma once

#include "engine/figure/chart.h"
#include "engine/run/array_harm.h"
#include "engine/run/undervolting.h"

// Describes the accelerator's charts and the words beside them, for the window and the command line.
namespace abft {

chart::Chart voltage_chart(std::span<const VoltageCurve> curves, const ModelInfo& model,
                           bool is_illustration);

// Headings, and a row for each curve.
std::vector<std::vector<std::string>> voltage_table(std::span<const VoltageCurve> curves,
                                                    const ModelInfo& model);

// The best curve, and what would change the answer.
std::string voltage_verdict(std::span<const VoltageCurve> curves, const ModelInfo& model, double allowed_drop,
                            bool is_illustration);

// An element that no layer uses is blank.
chart::Chart harm_chart(std::span<const ElementHarm> map, const SystolicArray& array);

}  // namespace abft
