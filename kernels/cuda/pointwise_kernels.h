#pragma once

#include "kernels/common/pointwise.h"
#include "kernels/cuda/cooperation.h"

// Kernels that take each value by itself. Neighbouring threads take neighbouring packs of `Size` values.
namespace abft::gpu {

template <int Size>
struct RoundKernel {
  using Shared = NothingShared;
  using Values = Pack<float, Size>;
  static constexpr bool kCooperative = false;

  Rounding first;
  Rounding second;

  ABFT_DEVICE void operator()(Shared& /*none*/) const {
    round(first);
    round(second);
  }

  ABFT_DEVICE static void round(const Rounding& one) {
    share_among_groups(1, one.count / Size, [&](Index at) {
      Values values = *reinterpret_cast<const Values*>(one.from + one.source.offset_of(at * Size));
      for (float& value : values.of) value = rounded(one.encoding, value * one.factor);
      reinterpret_cast<Values*>(one.to)[at] = values;
    });
  }
};

template <int Size>
struct FinishKernel {
  using Shared = NothingShared;
  using Values = Pack<float, Size>;
  static constexpr bool kCooperative = false;

  float* y;
  Index pixels;
  int channels;
  Finish steps;

  ABFT_DEVICE void operator()(Shared& /*none*/) const {
    // The channel is carried from pack to pack, as a 64-bit remainder would cost more than the rest.
    const int packs = channels / Size;
    const auto advance = static_cast<int>(threads_in_grid() % packs);
    auto channel = static_cast<int>(thread_in_grid() % packs);
    share_among_groups(1, pixels * packs, [&](Index at) {
      Values values = reinterpret_cast<Values*>(y)[at];
      const Values scale = reinterpret_cast<const Values*>(steps.scale)[channel];
      const Values shift = reinterpret_cast<const Values*>(steps.shift)[channel];
      Values residual{};
      if (steps.residual) residual = reinterpret_cast<const Values*>(steps.residual)[at];
      ABFT_UNROLL
      for (int part = 0; part < Size; ++part) {
        const float value = fmaf(values.of[part], scale.of[part], shift.of[part]) + residual.of[part];
        values.of[part] = steps.relu && value < 0 ? 0 : value;  // As in PyTorch, the ReLU of NaN is NaN.
      }
      reinterpret_cast<Values*>(y)[at] = values;
      channel += advance - (channel + advance < packs ? 0 : packs);
    });
  }
};

}  // namespace abft::gpu
