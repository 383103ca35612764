#pragma once

#include "engine/hardware/hardware_cost.h"
#include "engine/measures/result.h"

// Gives a result's cost in operations, cycles or energy, on its config's hardware.
namespace abft {

// These two are for one inference, on average. Cycles need an array.
Charge charge_of(const Result& result, const ModelInfo& model, CostKind kind);
Charge charge_of(const Result& result, const ModelInfo& model, CostKind kind, std::size_t layer);

// Of one inference with no protection, in the cost that the config minimises.
double unprotected_cost(const Config& config, const ModelInfo& model);

// The overhead in that cost. Its interval is that in operations, with recovery at its mean price.
Estimate minimised_overhead(const Result& result, const ModelInfo& model);

// The part of the energy that is spent at the array's supply. Checks that are taken to be reliable keep the
// nominal one.
double energy_on_array(const Result& result, const ModelInfo& model);

}  // namespace abft
