#pragma once

#include "engine/protection/error_map.h"
#include "engine/run/evaluator.h"

// Runs one sample again, to show what its faults and the protector did in one GEMM.
namespace abft {

struct Inspection {
  int layer = 0;
  int gemm = 0;
  ErrorMap map;
  Tally tally;  // Of all the layer's GEMMs for this sample.
  double sigma = 0;
  int prediction = 0;  // The first number of its answer.
};

// Runs one sample again, with the faults that it met in a run. Of `layer`, or else of all layers, it returns
// the first GEMM that is left with the most error.
Inspection inspect(const Subject& subject, const Config& config, const Prediction& mistake,
                   std::optional<int> layer, const Monitor& monitor = {});

}  // namespace abft
