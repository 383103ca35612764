#pragma once

#include "engine/run/exploration.h"
#include "engine/run/setup.h"

// Reads and writes the window's study: its settings, results and pinned runs.
namespace abft {

// Settings and what was measured for them. A pinned one stays, whatever is opened later.
struct Run {
  std::string name;
  Provenance from;
  Snapshot results;  // `current` has the config, even before anything is measured.
  int revision = 0;  // Of the engine that measured them.
};

// What the window saves as a study.
struct WindowStudy {
  Run current;
  std::string fingerprint;  // Of the model and data. Results hold only where it is the same.
  std::vector<Run> pins;
};

void write_window_study(const Path& path, const WindowStudy& window_study);
WindowStudy read_window_study(const Path& path);

// "explore", "tune" or "paper".
std::string kind_of_study(const Path& path);

}  // namespace abft
