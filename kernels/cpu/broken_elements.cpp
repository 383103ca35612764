#include "kernels/cpu/broken_elements.h"

#include "kernels/common/broken_sums.h"
#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/broken_elements.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace abft::HWY_NAMESPACE {

// For each instruction set, as newer ones round and multiply-add in one instruction.
HWY_FLATTEN Count break_lattice(const Gemm& gemm, const FaultSettings& faults, const Lattice& outputs) {
  constexpr int kLanes = 8;
  Count hits = 0;
  Index first = 0;
  for (; first + kLanes / 2 < outputs.size(); first += kLanes)
    hits += break_outputs<kLanes>(gemm, faults, outputs, first);
  for (; first < outputs.size(); first += 2) hits += break_outputs<2>(gemm, faults, outputs, first);
  return hits;
}

}  // namespace abft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft {

HWY_EXPORT(break_lattice);

void apply_broken_elements(const LayerJob& job) {
  const BrokenElements& broken = job.faults.broken;
  for (Index gemm = 0; gemm < job.batch.size(); ++gemm) {
    for (int element = 0; element < broken.count; ++element)
      job.tally->flips +=
          ABFT_DISPATCH(break_lattice)(job.batch[gemm], job.faults, broken.outputs_of(element, job.shape()));
  }
}

}  // namespace abft
#endif
