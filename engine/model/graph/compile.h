#pragma once

#include "engine/model/graph/runner.h"
#include "engine/model/program.h"

// Turns an imported program into a runner, and proves that both give the same logits.
namespace abft {

struct Compiled {
  Runner runner;
  int batch;
  std::vector<std::int64_t> output_shape;  // For each sample.
  bool ends_in_sigmoid;
  std::vector<Uncovered> uncovered;
};

// Traces a program at the first batch size that it accepts, and proves the graph on other images.
Compiled compile(const Program& program, Device device, const Monitor& monitor);

}  // namespace abft
