#include "engine/measures/precision.h"

#include "engine/measures/strata.h"

namespace abft {
namespace {

constexpr Index kFirstSamples = 2048;

// Each run starts anew, so it aims a little past what seems needed. The estimate of that need is rough while
// failures are few, which limits the step.
constexpr double kReserve = 1.15;
constexpr double kLeastGrowth = 1.5;
constexpr double kMostGrowth = 50;
constexpr double kMostGrowthOnFewFailures = 8;

}  // namespace

std::optional<bool> Precision::is_under_limit(const Estimate& rate) const {
  if (!max_sdc || (rate.low <= *max_sdc && *max_sdc < rate.high)) return std::nullopt;
  return rate.high <= *max_sdc;
}

bool Precision::is_reached(const Estimate& rate) const {
  const std::optional<bool> is_under = is_under_limit(rate);
  return share ? is_under == true || rate.reach() <= *share * rate.value : is_under.has_value();
}

Selection Precision::first_run(const Selection& all) const {
  Selection first = all;
  if (is_asked()) first.samples = std::min(all.samples.value_or(0), kFirstSamples);
  return first;
}

std::optional<Selection> Precision::run_after(const Result& result, const Selection& all) const {
  const Estimate& rate = result.measures[Role::sdc_rate];
  const bool has_strata = result.chance_of_fault > 0;
  const Index done = result.samples * (has_strata ? trials_with_faults(result.trials) : result.trials);
  if (!is_asked() || is_reached(rate) || done >= kMostInferencesForPrecision) return std::nullopt;

  // An interval narrows with the root of the inferences, and a bound on no failure with their number.
  double growth = rate.reach() < rate.value ? kMostGrowth : kMostGrowthOnFewFailures;
  // The upper end of an interval on few failures lies further out than it will on many.
  const double reach_now = rate.value > 0 ? (rate.high - rate.low) / 2 : rate.high;
  const auto allow = [&](double reach) {
    growth = std::min(growth, kReserve * std::pow(reach_now / reach, rate.value > 0 ? 2 : 1));
  };
  if (share) allow(*share * rate.value);
  if (max_sdc && (!share || rate.value < *max_sdc)) allow(std::abs(*max_sdc - rate.value));
  const Index wanted = std::min<Index>(
      std::llround(static_cast<double>(done) * std::max(growth, kLeastGrowth)), kMostInferencesForPrecision);
  const Index samples = std::min(wanted, all.samples.value_or(0));
  const Index trials = divide_up(wanted, samples) * (has_strata ? kInferencesPerRareFault : 1);
  const Selection next{all.skip, samples,
                       samples < all.samples
                           ? all.trials
                           : static_cast<int>(std::clamp<Index>(trials, all.trials, Selection::kMostTrials))};
  // Without faults, further trials would only repeat the first.
  const bool gains =
      samples > result.samples || (next.trials > result.trials && (has_strata || result.tally.flips > 0));
  return gains ? std::optional(next) : std::nullopt;
}

Estimate fit_of(const Estimate& rate, double inferences_per_second) {
  const double inferences = inferences_per_second * 3600 * 1e9;
  return {rate.value * inferences, rate.low * inferences, rate.high * inferences};
}

}  // namespace abft
