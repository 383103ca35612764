#pragma once

#include "engine/run/exploration.h"
#include "engine/run/setup.h"

// Reads and writes the window's study: its settings, results and pinned runs.
namespace abft {

// Settings and what was measured for them. One that the user keeps stays, whatever is opened later.
struct Run {
  std::string name;
  Provenance from;
  Snapshot results;                      // `current` has the config, even before anything is measured.
  int revision = 0;                      // Of the engine that measured them.
  std::vector<std::string> layer_names;  // Empty in old files.
  bool is_shown = true;                  // On the plots.

  // It is what the command line printed: curves that are all its own, and no config.
  bool is_printed = false;
  bool has_absolute_axis = false;  // Its thresholds are not in σ.
  std::vector<std::string> notes;

  // A pin's are the config's own curve. It keeps `accurate`'s too, but only for relative overheads.
  std::span<const Curve> own_curves() const {
    return std::span(results.curves).first(is_printed || results.curves.empty() ? results.curves.size() : 1);
  }
};

// What the window saves as a study.
struct WindowStudy {
  Run current;
  std::string fingerprint;  // Of the model and data. Results hold only where it is the same.
  std::vector<Run> pins;
  double allowed_drop = kTolerableDrop;
};

void write_window_study(const Path& path, const WindowStudy& window_study);
WindowStudy read_window_study(const Path& path);

// "explore", "tune" or "paper".
std::string kind_of_study(const Path& path);

}  // namespace abft
