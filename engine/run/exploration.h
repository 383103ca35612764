#pragma once

#include "engine/measures/tolerance.h"
#include "engine/run/curves.h"
#include "engine/run/evaluator.h"

// Measures the window's curves in rounds, so that rough figures come at once and then sharpen.
namespace abft {

struct Exploration {
  Over over = Over::ber;
  std::set<Method> plotted;  // Against BER, each other method is measured at the config's BER alone.
  double allowed_drop = kTolerableDrop;  // A curve against BER goes on until it is far beyond this.
  bool with_vulnerability = false;

  bool operator==(const Exploration&) const = default;
};

// Measures a config and its curves in rounds of growing size, the config itself first, and publishes each
// gain. The config itself has the first curve, and the other methods run with the defaults' protection.
void explore(Evaluator& evaluator, const Config& config, const Exploration& wanted, const Monitor& monitor,
             const std::function<void(const Snapshot&)>& publish);

}  // namespace abft
