#pragma once

#include <functional>
#include <memory>
#include <source_location>

#include "kernels/backend.h"
#include "kernels/cuda/scratch_limits.h"

// The CUDA back end with its kernels run on the calling thread, for tests and debugging. It is as unkind as a
// GPU may be: blocks, warps and lanes take turns in shuffled order, and memory starts as garbage.
namespace abft {

struct SimulatorOptions {
  unsigned seed = 1;  // Of the order.
  int blocks = 3;     // The most in a grid.
  ScratchLimits scratch;

  // These let a test spoil a kernel or the machine. Both are optional.
  std::function<bool(const std::source_location&)> skips_barrier;
  std::function<bool(std::size_t bytes)> grants_memory;
};

std::unique_ptr<Backend> make_simulated_backend(const SimulatorOptions& options = {});

}  // namespace abft
