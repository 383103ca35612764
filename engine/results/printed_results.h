#pragma once

#include "engine/common/json.h"
#include "engine/run/exploration.h"

// Reads results that the command line printed, so that the window can plot them.
namespace abft {

// What `eval`, `sweep` or `merge` printed as JSON. It needs neither the model nor the data.
struct PrintedResults {
  std::string title;
  std::vector<Curve> curves;  // Over BER.
  Measures first;             // Of the first point, for the task and its clean quality.
  std::vector<std::string> notes;
};

bool holds_results(const Path& path);
PrintedResults read_printed_results(const Path& path);

}  // namespace abft
