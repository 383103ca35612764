#pragma once

#include "engine/run/point.h"

// Keeps what a report needs to know of a run besides its figures.
namespace abft {

// What a report says of the model and the data, neither of which has to be open.
struct RunInfo {
  ModelInfo model;
  std::string data;
  bool labelled = true;
  Selection selection;
  std::vector<std::string> known;  // Notes on the two.
  const TaskInfo* task = &default_task();

  // What the user should know in order to read a result.
  std::vector<std::string> notes_on(const Result& result) const;
};

}  // namespace abft
