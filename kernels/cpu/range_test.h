#pragma once

#include "kernels/cpu/cpu_backend.h"

namespace abft {

// Finds each output of the job that lies out of range, and settles it.
void test_range(const LayerJob& job, ShareOut share_out);

}  // namespace abft
