#pragma once

#include "engine/model/graph/graph.h"

namespace abft {

// Tells a traced graph and its GEMMs that they run on text, and keeps faults in masked scores from spreading.
void fit_to_text(Graph& graph, const TextInput& text);

}  // namespace abft
