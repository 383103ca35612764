#pragma once

#include "engine/measures/tolerance.h"
#include "engine/run/drop_pools.h"

// Searches for the highest BER that a config tolerates.
//
// An interval needs one BER that is surely tolerated and one that is surely not, so all samples go to those
// two. They go in blocks, and a curve that is fitted to all blocks so far says where the next one is needed.
// That place moves as the fit improves, so blocks at neighbouring BERs are pooled into one point at their
// mean. The fit only steers: the result is interpolated between the pooled points, and assumes no shape.
namespace abft {

// The search ends once the BER's interval is within this factor, or the samples run out.
inline constexpr double kTolerancePrecision = 1.5;

struct Tolerated {
  Tolerance tolerance;
  Estimate overhead;  // At that BER, or at the nearest that was tried.
  Index samples = 0;  // At the better known of the two BERs beside it.
};

// All that the search knows of a config.
struct DropCurve {
  std::function<PortionResult(double ber, const Portion& portion)> measure;
  Index samples = 0;  // That there are.
  double first_ber = 0;
  double lowest_ber = 0;
  double highest_ber = 0;
  Index smallest_block = DropPools::kUsualBlock;
  bool has_graded_losses = false;
};

Tolerated search_tolerance(const DropCurve& curve, double allowed_drop);

}  // namespace abft
