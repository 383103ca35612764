#pragma once

#include "engine/model/program.h"

namespace abft {

// Runs a graph in torch.export's JSON form by calling each of its operators through the dispatcher.
std::vector<c10::IValue> run_exported_graph(const Json& graph, const std::vector<c10::IValue>& inputs,
                                            at::Device device, int depth = 0);

// torch.export numbers the types in its own way.
at::ScalarType exported_type(int number);

}  // namespace abft
