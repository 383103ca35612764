#pragma once

#include "engine/measures/sums.h"

// Measures rare failures at a cost that does not depend on the BER.
//
// An inference that expects λ faults meets some with the probability p = 1 − exp(−λ). Where p is small, plain
// sampling spends nearly all its time on inferences that meet none. So those that meet some, and those that
// meet none, are run apart as two strata, and each figure is
//   p · (its mean with faults) + (1 − p) · (its mean without).
// That is unbiased, as the kernels draw from the exact distribution of each stratum.
namespace abft {

// Strata are used where fewer than one inference in so many meets a fault.
inline constexpr int kInferencesPerRareFault = 10;

// These meet more faults than so many plain trials would.
inline int trials_with_faults(int plain_trials) { return divide_up(plain_trials, kInferencesPerRareFault); }

// The sums of one config.
struct StratifiedSums {
  Sums sampled;                // Of all inferences, or with strata, of those that meet a fault.
  Sums fault_free;             // Of one trial. Empty without strata.
  double chance_of_fault = 0;  // 0 without strata.

  bool has_strata() const { return chance_of_fault > 0; }
  Index samples() const { return sampled.samples(); }
  StratifiedSums& operator+=(const StratifiedSums& other);

  // With strata, its counts are those that plain sampling would give on average, rounded.
  Result result(const Config& config, const ModelInfo& model, const TaskInfo& task, int trials) const;
};

}  // namespace abft
