#pragma once

#include <span>
#include <vector>

#include "kernels/common/layer_job.h"
#include "kernels/cpu/patches.h"

// Applies most faults in bulk, which is the CPU's shortcut at high BERs.
namespace abft {

// Most elements that are hit at all are hit once. Such faults need no order, so they are applied in loops
// with no branch to mispredict. Each has the effect that patch_unit would give it.
class LoneFaults {
 public:
  static bool occur_in(const LayerJob& job);

  // Of one GEMM's places, in any order. Moves the others to the front, and returns their number.
  std::size_t patch(const GemmJob& job, std::span<Count> places);

  // What places stand for, field by field.
  struct Decoded {
    int* rows;
    int* columns;
    int* steps;
    int* bits;
  };

 private:
  void patch_all(const GemmJob& job, Decoded decoded, std::span<const int> faults, bool in_sums);

  std::vector<int> fields_;
  std::vector<std::uint8_t> hits_;
  std::vector<simd::Operation> operations_;
  std::vector<double> values_;
};

}  // namespace abft
