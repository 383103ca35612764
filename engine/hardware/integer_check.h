#pragma once

#include "engine/hardware/integer_rules.h"

// The protection of one GEMM in exact integers: the reference that hardware has to equal bit for bit. The
// kernels follow the same rules, but hold outputs in fp32, which rounds those past 2^24 steps.
namespace abft {

// All row by row. The operands are codes less their zero points.
struct IntegerGemm {
  std::vector<int> w;
  std::vector<int> x;
  std::vector<std::int32_t> y;
};

struct IntegerFindings {
  Tally tally;
  std::vector<std::int32_t> settled;  // Y after the range test.
  std::vector<bool> out_of_range;
  std::vector<bool> faulty_rows;  // In any tile.
  std::vector<bool> faulty_columns;
};

// One output with no fault, wrapped to 32 bits.
std::int32_t exact_output(const IntegerRules& rules, const IntegerGemm& gemm, int row, int column);

// Repairs Y. A recomputation meets no fault here.
IntegerFindings protect_integers(const IntegerRules& rules, IntegerGemm& gemm);

}  // namespace abft
