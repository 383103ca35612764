#pragma once

#include "engine/hardware/number_table.h"
#include "engine/run/evaluator.h"

// Finds how far each config lets the supply voltage fall, and what energy that saves.
namespace abft {

struct VoltagePoint {
  SupplyLevel level;
  Index samples = 0;
  Estimate drop;
  double energy = 0;          // As a share of the unprotected network's at the nominal voltage.
  bool meets_target = false;  // With the whole of the drop's interval.
};

struct VoltageCurve {
  Config config;
  std::vector<VoltagePoint> points;  // From the nominal voltage down to the first that misses the target.

  // Among those that meet the target, if any does.
  const VoltagePoint* lowest() const;
  const VoltagePoint* cheapest() const;
};

// The layers' BERs stay in proportion. The curve that saves most comes first.
std::vector<VoltageCurve> undervolt(Evaluator& evaluator, std::span<const Config> configs,
                                    std::span<const SupplyLevel> levels, double allowed_drop,
                                    const Monitor& monitor);

inline Path illustrative_voltages() { return resource_path("voltage-illustration.csv"); }

}  // namespace abft
