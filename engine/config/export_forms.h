#pragma once

#include "engine/config/shipment.h"

// An export as other programs take it: for each protected layer, the absolute numbers in force.
namespace abft {

// Throws where the export lacks a number that a device needs, or where its settings were edited since.
std::vector<ShippedLayer> shipped_layers(const Json& exported);

// The same, in the order in which they run.
std::vector<ShippedLayer> layers_in_order(const OrderedJson& exported);

// CSV for a path that ends in .csv, a C header for .h, a SystemVerilog package for .sv, and else the export
// itself.
std::string export_text(const OrderedJson& exported, const Path& path);
bool is_whole_export(const Path& path);  // Only that can be opened again.

}  // namespace abft
