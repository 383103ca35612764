#pragma once

#include "engine/study/exploration.h"
#include "engine/study/setup.h"

namespace abft {

// Settings and what was measured for them. A pinned one stays, whatever is opened later.
struct Run {
  std::string name;
  Provenance from;
  Snapshot results;  // `current` has the config, even before anything is measured.
  int revision = 0;  // Of the engine that measured them.
};

// What the window saves as a study.
struct Notebook {
  Run current;
  std::string fingerprint;  // Of the model and data. Results hold only where it is the same.
  std::vector<Run> pins;
};

void write_notebook(const Path& path, const Notebook& notebook);
Notebook read_notebook(const Path& path);

// "explore", "tune" or "paper".
std::string kind_of_study(const Path& path);

}  // namespace abft
