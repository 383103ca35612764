#pragma once

#include "engine/abft/error_map.h"
#include "engine/study/study.h"

namespace abft {

struct Inspection {
  int layer = 0;
  int gemm = 0;
  ErrorMap map;
  Tally tally;  // Of all the layer's GEMMs for this image.
  double sigma = 0;
  int prediction = kNoPrediction;
};

// Runs one image again, with the faults that it met in a study. Of `layer`, or else of all layers, it returns
// the first GEMM that is left with the most error.
Inspection inspect(const Subject& subject, const Config& config, const Mistake& mistake,
                   std::optional<int> layer, const Monitor& monitor = {});

}  // namespace abft
