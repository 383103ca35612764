#pragma once

#include "engine/model/graph/runner.h"
#include "engine/model/model.h"
#include "engine/model/program.h"

namespace abft {

// A compiled program, behind the interface that hides LibTorch.
std::shared_ptr<const Model> make_torch_model(ModelInfo info, Program program, Runner runner);

}  // namespace abft
