#pragma once

#include "engine/measures/result.h"

namespace abft {

// Describes a result's recoveries as rare events, for the interval of its overhead. It reads the result's
// config, counts and costs.
Ratio::Events recovery_events(const Result& result, const ModelInfo& model);

}  // namespace abft
