#pragma once

#include "engine/tasks/clean_probe.h"

// Holds the preprocessing that nobody stated against the data.
namespace abft {

// Throws where images are so small that the assumed size is as likely wrong as right. Notes an assumed crop.
void check_assumed_size(const ModelInfo& model, const Dataset& data, std::vector<std::string>& notes);

// Throws where another common normalisation fits the labels far better than the assumed one.
void check_assumed_levels(const ModelInfo& model, const Dataset& data, const std::vector<int>& labels,
                          CleanProbe& probe);

}  // namespace abft
