#pragma once

#include "tests/conformance/fixture.h"

// Slow and plain, and sharing nothing with the kernels but the stream of places.
namespace abft::test {

using Matrix = std::vector<std::vector<double>>;

Matrix outputs_of(const Problem& problem, Index gemm);

struct Injected {
  Matrix y;
  Matrix largest;  // The largest magnitude on the way to each element, which bounds its round-off.
  Count flips = 0;
};

// Performs every product and sum, and spoils their bits as it goes. Of fixed point, it knows q8.8. It has to
// be called before the back end changes the operands.
Injected inject_operation_by_operation(const Problem& problem, Index gemm, const FaultSettings& faults,
                                       std::uint32_t run = 0);

// Likewise, for one element that is computed again.
double recompute_operation_by_operation(const Problem& problem, Index gemm, int row, int column,
                                        const FaultSettings& faults, std::uint32_t attempt);

// Likewise, for the MSD of a GEMM with a fixed weight under faulty checks in q8.8.
double detect_operation_by_operation(const Problem& problem, Index gemm, const FaultSettings& faults);

// Applies the rules to the exact errors, without forming any checksum.
Matrix protect_from_errors(const Matrix& clean, Matrix faulty, const Protection& protection, Tally& tally);

}  // namespace abft::test
