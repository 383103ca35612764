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

// Performs every product and sum, and flips their bits as it goes. Knows fp32 and q8.8.
Injected inject_operation_by_operation(const Problem& problem, Index gemm, const FaultSettings& faults);

// Applies the rules to the exact errors, without forming any checksum.
Matrix protect_from_errors(const Matrix& clean, Matrix faulty, const Protection& protection, Tally& tally);

}  // namespace abft::test
