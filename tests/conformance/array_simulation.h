#pragma once

#include <functional>
#include <vector>

#include "kernels/common/systolic_array.h"

// A systolic array, register by register and cycle by cycle. It shares nothing with the kernels' mapping:
// operands meet where their delays bring them together.
namespace abft::test {

struct ArrayOperation {
  int array_row;
  int array_column;
  int m;
  int k;
  int n;
};

struct Simulated {
  std::vector<std::vector<std::uint32_t>> y;
  Count cycles = 0;
};

// Sums are 32 bits, which only `multiply_add` interprets. Under ws and is, a fold's sums enter the next fold
// at the top.
Simulated simulate_array(
    const SystolicArray& array, int m, int k, int n,
    const std::function<std::uint32_t(std::uint32_t sum, const ArrayOperation&)>& multiply_add);

}  // namespace abft::test
