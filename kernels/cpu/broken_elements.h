#pragma once

#include "kernels/common/layer_job.h"

namespace abft {

// Replaces each output of a batch whose running sum passes a broken element.
void apply_broken_elements(const LayerJob& job);

}  // namespace abft
