#include "kernels/cpu/patches.h"

#include <array>
#include <vector>

#include "kernels/common/inject.h"
#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/patches.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace abft::simd::HWY_NAMESPACE {

// Where one output's taps read along one axis. A tap in the padding reads a pixel that is then ignored, so
// that nothing branches.
template <int Side>
struct Reach {
  std::array<Index, Side> offsets;
  std::array<int, Side> padding;  // All ones, or 0.
};

// For each output along an axis. The next call is nearly always for the same layer.
template <int Side>
class Reaches {
 public:
  const Reach<Side>* of(const Axis& axis, Index step) {
    if (axis == axis_ && step == step_) return all_.data();
    all_.resize(axis.outputs);
    for (int output = 0; Reach<Side>& reach : all_) {
      for (int tap = 0; tap < Side; ++tap) {
        const int input = axis.input_at(output, tap);
        reach.padding[tap] = axis.contains(input) ? 0 : -1;
        reach.offsets[tap] = axis.contains(input) ? input * step : 0;
      }
      ++output;
    }
    axis_ = axis;
    step_ = step;
    return all_.data();
  }

 private:
  Axis axis_{0};
  Index step_ = 0;
  std::vector<Reach<Side>> all_;
};

// Calls visit(operation, down, across) for each operation, and keeps what that returns.
template <int Side, class Visit>
HWY_INLINE void for_each_patch(const Gemm& gemm, std::span<const Operation> operations, double* values,
                               Visit visit) {
  thread_local std::array<Reaches<Side>, 2> known;
  const Reach<Side>* down = known[0].of(gemm.shape.vertical, gemm.x.vertical);
  const Reach<Side>* across = known[1].of(gemm.shape.horizontal, gemm.x.horizontal);
  const int width = gemm.shape.horizontal.outputs;
  for (const Operation& operation : operations)
    *values++ = visit(operation, down[operation.column / width], across[operation.column % width]);
}

template <int Side>
HWY_FLATTEN void multiply(const Gemm& gemm, std::span<const Operation> operations, double* values) {
  for_each_patch<Side>(gemm, operations, values,
                       [=](const Operation& at, const auto& down, const auto& across) {
                         const auto k = static_cast<unsigned>(at.k);
                         const unsigned channel = k / (Side * Side);
                         const unsigned i = k / Side % Side;
                         const unsigned j = k % Side;
                         const float input = gemm.x.data[down.offsets[i] + across.offsets[j] + channel];
                         return gemm.weights(at.row, i * Side + j)[channel] *
                                bits_as<float>(bits_as<int>(input) & ~(down.padding[i] | across.padding[j]));
                       });
}

// In fp32, as the sums that they stand for.
template <int Side>
HWY_FLATTEN void sum_through(const Gemm& given, std::span<const Operation> operations, double* values) {
  constexpr int kTaps = Side * Side;
  constexpr int kStep = hn::MaxLanes(kFloats);
  constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
  const Gemm gemm = given;
  const auto first_steps = hn::Mul(hn::Iota(kInts, 0), hn::Set(kInts, kTaps));
  for_each_patch<Side>(
      gemm, operations, values, [&](const Operation& at, const auto& down, const auto& across) HWY_ATTR {
        const int k = at.k;
        // A lane takes part while its channel's first step is below its tap's end.
        std::array<hn::Vec<decltype(kInts)>, kTaps> ends;
#pragma GCC unroll 9
        for (int tap = 0; tap < kTaps; ++tap) {
          ends[tap] = hn::Or(
              hn::Sub(hn::Set(kInts, k + 1), hn::Set(kInts, tap)),
              hn::Or(hn::Set(kInts, down.padding[tap / Side]), hn::Set(kInts, across.padding[tap % Side])));
        }
        std::array<Floats, Side> sums;
        sums.fill(hn::Zero(kFloats));
        auto steps = first_steps;
        const float* w = gemm.weights(at.row, 0);
        const float* x = gemm.x.data;
        for (int first = 0; first <= k; first += kStep * kTaps, w += kStep, x += kStep) {
#pragma GCC unroll 9
          for (int tap = 0; tap < kTaps; ++tap) {
            Floats& sum = sums[tap % Side];
            const Floats next = hn::MulAdd(
                hn::LoadU(kFloats, w + tap * gemm.w.tap),
                hn::LoadU(kFloats, x + down.offsets[tap / Side] + across.offsets[tap % Side]), sum);
            sum = hn::IfThenElse(hn::RebindMask(kFloats, hn::Lt(steps, ends[tap])), next, sum);
          }
          steps = hn::Add(steps, hn::Set(kInts, kStep * kTaps));
        }
        for (int other = 1; other < Side; ++other) sums[0] = hn::Add(sums[0], sums[other]);
        return hn::GetLane(hn::SumOfLanes(kFloats, sums[0]));
      });
}

void multiply_any(const Gemm& gemm, std::span<const Operation> operations, double* values) {
  (gemm.shape.taps() == 1 ? multiply<1> : multiply<3>)(gemm, operations, values);
}

void sum_through_any(const Gemm& gemm, std::span<const Operation> operations, double* values) {
  (gemm.shape.taps() == 1 ? sum_through<1> : sum_through<3>)(gemm, operations, values);
}

}  // namespace abft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft::simd {

HWY_EXPORT(multiply_any);
HWY_EXPORT(sum_through_any);

namespace {

bool has_a_common_patch(const Gemm& gemm) {
  const int side = gemm.shape.horizontal.kernel;
  return (side == 1 || side == 3) && side == gemm.shape.vertical.kernel && gemm.shape.channels % 16 == 0 &&
         gemm.x.channel == 1 && gemm.w.channel == 1;
}

}  // namespace

void terms(const Gemm& gemm, std::span<const Operation> operations, double* values) {
  if (has_a_common_patch(gemm)) return ABFT_DISPATCH(multiply_any)(gemm, operations, values);
  for (const auto [row, column, k] : operations) *values++ = ElementTerms<Math>{gemm, row, column}.term(k);
}

void running_sums(const Gemm& gemm, std::span<const Operation> operations, double* values) {
  if (has_a_common_patch(gemm)) return ABFT_DISPATCH(sum_through_any)(gemm, operations, values);
  for (const auto [row, column, k] : operations) *values++ = running_sum_by_taps<Loops>(gemm, row, column, k);
}

}  // namespace abft::simd
#endif
