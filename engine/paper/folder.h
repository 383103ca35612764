#pragma once

#include "engine/results/outputs.h"

namespace abft {

// Makes a folder ready for a report, or throws before anything in it has changed. Tables, configs and reports
// of another engine revision move to a folder of their own, so that none lies beside this engine's. Returns a
// sentence about each such folder.
std::vector<std::string> prepare_report_folder(const Path& folder, bool tunes, Outputs outputs);

}  // namespace abft
