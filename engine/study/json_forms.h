#pragma once

#include "engine/common/json.h"
#include "kernels/common/report.h"

namespace abft {

// In saved files, the members' names are the keys. Those that an earlier release lacked start at 0.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Tally, flips, checked, alarms, poisoned, tiles_tested,
                                                lines_located,  // NOLINT
                                                cells_located, corrected, zeroed, ignored, faulty_lines,
                                                uncorrectable_tiles, uncorrectable_lines, extra_flips, voted,
                                                range_tested, out_of_range, recomputed)

}  // namespace abft
