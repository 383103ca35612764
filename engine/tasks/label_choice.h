#pragma once

#include "engine/data/label_readings.h"
#include "engine/tasks/clean_probe.h"

// Chooses among the ways in which labels can be matched to a model's classes.
namespace abft {

// The one reading that the names allow, or that the clean predictions single out. Throws where nothing
// decides. The labels are `named()`.
Reading choose_reading(const Labels& labels, const Readings& readings, CleanProbe& probe,
                       std::vector<std::string>& notes);

}  // namespace abft
