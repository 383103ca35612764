#pragma once

#include "engine/measures/tolerance.h"
#include "engine/run/evaluator.h"

// Searches for the highest BER that a config tolerates.
//
// BERs lie on a grid of six to a decade. The search finds the two neighbours between which the drop crosses
// what is allowed, first on a few samples, and then again each time that it has doubled them. So nearly all
// samples go to the few BERs around the crossing. The faults at a lower BER are among those at a higher one,
// which keeps the measured curve from jumping about.
namespace abft {

// The search ends once the BER's interval is within this factor, or the samples run out.
inline constexpr double kTolerancePrecision = 1.5;

struct Tolerated {
  Tolerance tolerance;
  Estimate overhead;  // At that BER, or at the nearest that was tried.
  Index samples = 0;  // At the BERs beside it.
};

// All that the search knows of a config.
struct DropCurve {
  struct Point {
    Estimate drop;
    Estimate overhead;
    Index samples = 0;
  };

  std::function<Point(double ber, Index least_samples)> measure;
  Index samples = 0;  // That there are.
  double first_ber = 0;
  double lowest_ber = 0;
  double highest_ber = 0;
};

Tolerated search_tolerance(const DropCurve& curve, double allowed_drop);

// The layers' BERs stay in proportion, and the result is the highest layer's.
Tolerated search_tolerance(Evaluator& evaluator, const Config& config, double allowed_drop,
                           const Monitor& monitor = {});

}  // namespace abft
