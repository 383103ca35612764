#pragma once

#include "engine/data/label_readings.h"
#include "engine/tasks/clean_probe.h"

namespace abft {

// Describes another assignment of names to classes, if one fits the predictions far better than `reading`.
// A model that is merely weak errs in no such pattern. The labels are `named()`.
std::optional<std::string> better_assignment(const Labels& labels, const Reading& reading,
                                             const Classes& classes, CleanProbe& probe);

}  // namespace abft
