#pragma once

#include "engine/common/json.h"
#include "engine/study/exploration.h"

namespace abft {

// What `eval`, `sweep` or `merge` printed as JSON. It needs neither the model nor the data.
struct PrintedResults {
  std::string title;
  std::vector<Curve> curves;  // Over BER.
  double clean_accuracy = 0;
  std::vector<std::string> notes;
};

bool holds_results(const Path& path);
PrintedResults read_printed_results(const Path& path);

}  // namespace abft
