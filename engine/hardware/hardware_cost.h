#pragma once

#include "engine/hardware/hardware.h"
#include "engine/protection/overhead.h"
#include "engine/protection/settings.h"

// Turns counts of what the protector did into cycles and energy. docs/accelerator.md has the model.
namespace abft {

// Of one GEMM with no protection, as SCALE-Sim counts compute cycles.
Count cycles_of(const SystolicArray& array, int m, int k, int n);
inline Count cycles_of(const SystolicArray& array, const GemmShape& shape) {
  return cycles_of(array, shape.m, shape.k(), shape.n());
}

// In operations, cycles or picojoules.
struct Charge {
  double gemms = 0;  // With no protection.
  double detection = 0;
  double recovery = 0;

  double extra() const { return detection + recovery; }
  double share(double part) const { return gemms > 0 ? part / gemms : 0; }
  double overhead() const { return share(extra()); }
  Charge& operator+=(const Charge& other) {
    return *this = {gemms + other.gemms, detection + other.detection, recovery + other.recovery};
  }
};

// What one layer's work costs, in one kind of cost. It is linear in the counts.
class Tariff {
 public:
  Tariff(CostKind kind, const Hardware& hardware, const GemmShape& shape, const EffectiveSettings& settings);

  // `inferences` is samples × trials.
  Charge operator()(const Tally& tally, Count inferences = 1) const;

 private:
  Charge in_cycles(const Tally& tally, Count inferences) const;
  Charge in_arithmetic(const Tally& tally, Count inferences) const;

  CostKind kind_;
  SystolicArray array_;
  GemmShape shape_;
  OperationEnergy on_array_{1, 1};
  OperationEnergy in_checks_{1, 1};
  double cycles_per_tile_ = 0;
  double cycles_per_line_ = 0;
};

// The counts of further runs and recomputations, which are the array's own kind of work.
inline Tally repeats_in(const Tally& tally) {
  return {.recomputed = tally.recomputed, .reruns = tally.reruns};
}

}  // namespace abft
