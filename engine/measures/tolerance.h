#pragma once

#include <map>
#include <string>

#include "engine/measures/statistics.h"

// Finds the highest tolerable BER on a measured curve.
namespace abft {

inline constexpr double kTolerableDrop = 0.01;

double parse_allowed_drop(std::string_view text);

// The BER at which the drop reaches what is allowed. A figure is 0 or infinite where that lies beyond the
// BERs tried.
struct Tolerance {
  Estimate ber;
  double lowest_tried = 0;
  double highest_tried = 0;

  // Whether the interval reaches no further than this factor to either side.
  bool is_within(double factor) const {
    return ber.low * factor >= ber.value && ber.high <= ber.value * factor;
  }

  std::string text() const;  // "2.1e-7 (1.5e-7 to 2.6e-7)"
};

// Interpolates on log scales, after the last BER that is tolerated. The drop's interval gives the BER's,
// whose ends stay at BERs that were tried where the points around them do not show the curve's slope.
Tolerance tolerance_of(const std::map<double, Estimate>& drops_by_ber, double allowed = kTolerableDrop);

}  // namespace abft
