#pragma once

#include "engine/common/json.h"
#include "engine/figure/chart.h"

namespace abft {

// The chart of what `tolerance`, `tune` or `vulnerability` printed as JSON. Nothing for any other JSON.
std::optional<chart::Chart> answer_chart(const Json& printed);

}  // namespace abft
