#pragma once

#include "engine/config/sources.h"
#include "engine/measures/result.h"

// Decides how many inferences an SDC rate needs.
namespace abft {

// A run that reaches neither aim ends after about so many inferences.
inline constexpr Index kMostInferencesForPrecision = 1'000'000;

struct Precision {
  std::optional<double> share;    // Of the rate itself: how far its interval may reach to either side.
  std::optional<double> max_sdc;  // A rate that is surely under this needs no more precision.

  bool is_asked() const { return share || max_sdc; }

  // Whether the rate is under `max_sdc`. Unset while its interval has that limit within it.
  std::optional<bool> is_under_limit(const Estimate& rate) const;
  bool is_reached(const Estimate& rate) const;

  // `all` has the samples that may be used. More samples come first, and then more trials.
  Selection first_run(const Selection& all) const;
  std::optional<Selection> run_after(const Result& result, const Selection& all) const;
};

// Failures in 10^9 hours.
Estimate fit_of(const Estimate& rate, double inferences_per_second);

}  // namespace abft
