#pragma once

#include "engine/numerics/lab.h"

// Tests a function on every float.
namespace abft::numerics {

// Every float whose bits lie in [first, end). The double screen judges all but those near the bound.
Trial test_exhaustively(const Operator& op, const Implementation& implementation, int threads,
                        const Monitor& monitor, Count first = 0, Count end = Count{1} << 32);

// Counts a sample among a trial's findings.
void note(std::vector<Finding>& findings, const Finding& more);

}  // namespace abft::numerics
