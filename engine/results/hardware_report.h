#pragma once

#include "engine/common/json.h"
#include "engine/measures/charges.h"

// Reports what a result costs on its config's hardware. There is nothing to say where none is described.
namespace abft {

// Cycles and energy, or energy alone without an array.
std::vector<CostKind> hardware_costs(const Hardware& hardware);

// "11,199" or "12.2 µJ"
std::string amount_text(CostKind kind, double amount);

// ", 2 broken elements in 32×32 ws"
std::string breakage_text(const Hardware& hardware);

// For one inference, but a layer's `cycles` are for one GEMM.
OrderedJson hardware_json(const Result& result, const ModelInfo& model);
OrderedJson hardware_json(const Result& result, const ModelInfo& model, std::size_t layer);

// Headings, a row for all layers together, and one for each.
std::vector<std::vector<std::string>> hardware_table(const Result& result, const ModelInfo& model);

}  // namespace abft
