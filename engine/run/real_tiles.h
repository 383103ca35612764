#pragma once

#include "engine/hardware/integer_check.h"
#include "engine/run/subject.h"

namespace abft {

// For each of these int8 layers, the operands of one tile of its first GEMM, as a sample meets them with no
// faults. The tile lies near the middle, away from the padding.
std::vector<IntegerGemm> real_tiles(const Subject& subject, const Config& config,
                                    std::span<const ShippedLayer> layers, Index sample,
                                    const Monitor& monitor);

}  // namespace abft
