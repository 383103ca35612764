#pragma once

#include "engine/study/point.h"

namespace abft {

// What a report says of the model and the data, neither of which has to be open.
struct Circumstances {
  ModelInfo model;
  std::string data;
  bool labelled = true;
  Selection selection;
  std::vector<std::string> known;  // Notes on the two.

  // What the user should know in order to read a result.
  std::vector<std::string> notes_on(const Result& result) const;
};

}  // namespace abft
