#pragma once

#include "engine/model/program.h"

// Finds the logits among a model's several outputs.
namespace abft {

// The keys and places that lead to a tensor in what a model returns.
using OutputPath = std::vector<std::string>;

struct Output {
  OutputPath path;
  at::Tensor tensor;
};

using Run = std::function<std::vector<Output>(const Program& self, const at::Tensor& images)>;

// Returns one of the outputs: the one that the card names, or else the one that can only be the logits. A
// model that is no classifier gets all of them, joined as N×1×V. That is settled in the first call, which
// throws where nothing decides.
Program::Forward logits_among(Run run, bool may_be_several);

}  // namespace abft
