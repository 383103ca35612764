#pragma once

#include "engine/tune/probe.h"

// Foretells what `dmr` and `tmr` make of transient errors.
namespace abft {

// Both are for one element of Y.
struct Vote {
  double recomputed = 0;
  double distortion = 0;
};

// `rate` is how often one run of an element meets any one of the probe's errors.
Vote vote_on(const LayerProbe& probe, double rate, int runs);

}  // namespace abft
