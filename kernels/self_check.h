#pragma once

#include <optional>
#include <string>

#include "kernels/backend.h"

namespace abft {

// Runs small faulty GEMMs through every kernel of a back end and of the CPU's. Their sums are exact, so all
// values and counts have to be equal. Returns the first case in which they are not.
std::optional<std::string> difference_from_cpu(Backend& backend);

}  // namespace abft
