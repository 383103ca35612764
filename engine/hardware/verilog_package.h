#pragma once

#include "engine/hardware/integer_rules.h"

namespace abft {

// The layers that have integer accumulators, which the package numbers from 0. Throws if there are none.
std::vector<ShippedLayer> integer_layers(std::vector<ShippedLayer> layers);

// `abft_config_pkg`, with a constant function of the layer's number for each setting.
std::string verilog_package(std::span<const ShippedLayer> layers);

}  // namespace abft
