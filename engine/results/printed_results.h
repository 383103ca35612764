#pragma once

#include "engine/common/json.h"
#include "engine/results/window_study.h"

// Reads saved results as runs that can be plotted. That needs neither the model nor the data.
namespace abft {

Json read_printed(const Path& path);
bool holds_results(const Path& path);

// What `eval`, `sweep` or `merge` prints as JSON. Its curves are against the setting with the most values.
Run printed_run(const Json& json, const std::string& name);

// Such a file, or a window's study with the runs that it keeps. They are named after the file.
std::vector<Run> read_runs(const Path& path);

// As a pin: without mistakes, and with only the curves that it needs.
Run as_pin(Run run);

// Adds a number to the run's name if another has it.
void add_run(std::vector<Run>& runs, Run run);

}  // namespace abft
