#pragma once

#include "engine/common/json.h"
#include "engine/config/config.h"

// An export as other programs take it: for each protected layer, the absolute numbers in force.
namespace abft {

struct ShippedLayer {
  std::string name;
  Method method = Method::none;
  NumberFormat format;
  std::array<int, 3> sizes{};  // M, K and N. 0 where the export does not state them.
  Protection protection;
  Scales scales;
};

std::vector<ShippedLayer> shipped_layers(const Json& exported);

// CSV for a path that ends in .csv, a C header for .h, and else the export itself.
std::string export_text(const OrderedJson& exported, const Path& path);
bool is_whole_export(const Path& path);  // Only that can be opened again.

}  // namespace abft
