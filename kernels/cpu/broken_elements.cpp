#include "kernels/cpu/broken_elements.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "kernels/common/broken_sums.h"
#include "kernels/cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/broken_elements.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace abft::HWY_NAMESPACE {

// Each addition waits for the one before it, so outputs go side by side. They share one operand, and the
// others are copied into a panel, step by step.
constexpr int kLanes = 32;

using Four = float __attribute__((vector_size(16), aligned(4), may_alias));

// The rows of W or the columns of X that some outputs read.
class Operands {
 public:
  Operands(const Gemm& gemm, bool of_w, Lattice::Side lines, const float* zeros)
      : gemm_(gemm),
        of_w_(of_w),
        step_(of_w ? gemm.w.channel : gemm.x.channel),
        lines_(lines),
        zeros_(zeros) {}

  // In the order of the steps, `spacing` apart.
  void copy_one(int line, float* to, Index spacing) const {
    const Index taps = gemm_.shape.taps();
    for_each_tap<1>(line, [&](int tap, const auto& from) HWY_ATTR {
      const Index step = from[0] == zeros_ ? 0 : step_;
      for (Index channel = 0; channel < gemm_.shape.channels; ++channel)
        to[(channel * taps + tap) * spacing] = from[0][channel * step];
    });
  }

  void copy_panel(Span lines, float* panel) const {
    int line = lines.begin;
    for (; step_ == 1 && gemm_.shape.channels % 4 == 0 && line + 4 <= lines.end; line += 4)
      copy_four(line, panel + (line - lines.begin));
    for (; line < lines.end; ++line) copy_one(line, panel + (line - lines.begin), kLanes);
  }

 private:
  // Calls visit(tap, the first channel of each of so many lines).
  template <int Lines, class Visit>
  void for_each_tap(int first, Visit visit) const {
    const Axis down = gemm_.shape.vertical;
    const Axis across = gemm_.shape.horizontal;
    std::array<std::div_t, Lines> places{};
    for (int line = 0; line < Lines; ++line)
      places[line] = {lines_[first + line] / across.outputs, lines_[first + line] % across.outputs};
    std::array<const float*, Lines> from{};
    for (int i = 0; i < down.kernel; ++i) {
      for (int j = 0; j < across.kernel; ++j) {
        for (int line = 0; line < Lines; ++line) {
          const int v = down.input_at(places[line].quot, i);
          const int h = across.input_at(places[line].rem, j);
          from[line] = of_w_ ? gemm_.weights(lines_[first + line], i * across.kernel + j)
                       : down.contains(v) && across.contains(h)
                           ? gemm_.x.data + v * gemm_.x.vertical + h * gemm_.x.horizontal
                           : zeros_;
        }
        visit(i * across.kernel + j, from);
      }
    }
  }

  // Four channels of four lines are transposed in registers.
  void copy_four(int first, float* panel) const {
    const Index per_channel = Index{gemm_.shape.taps()} * kLanes;
    const int channels = gemm_.shape.channels;
    for_each_tap<4>(first, [&](Index tap, const auto& from) HWY_ATTR {
      for (Index channel = 0; channel < channels; channel += 4) {
        const auto in = [&](int line)
                            HWY_ATTR { return *reinterpret_cast<const Four*>(from[line] + channel); };
        const auto store_two = [&](Index at, Four left, Four right) HWY_ATTR {
          float* to = panel + tap * kLanes + at * per_channel;
          *reinterpret_cast<Four*>(to) = __builtin_shufflevector(left, right, 0, 1, 4, 5);
          *reinterpret_cast<Four*>(to + per_channel) = __builtin_shufflevector(left, right, 2, 3, 6, 7);
        };
        const Four a = in(0);
        const Four b = in(1);
        const Four c = in(2);
        const Four d = in(3);
        store_two(channel, __builtin_shufflevector(a, b, 0, 4, 1, 5),
                  __builtin_shufflevector(c, d, 0, 4, 1, 5));
        store_two(channel + 2, __builtin_shufflevector(a, b, 2, 6, 3, 7),
                  __builtin_shufflevector(c, d, 2, 6, 3, 7));
      }
    });
  }

  const Gemm& gemm_;
  bool of_w_;
  Index step_;
  Lattice::Side lines_;
  const float* zeros_;  // One for each channel, which stand for the padding.
};

template <class Held>
void break_lattice(const Gemm& gemm, const FaultSettings& faults, const Lattice& outputs) {
  const int k = gemm.shape.k();
  const bool rows_are_lanes = outputs.rows.count > outputs.columns.count;
  const Lattice::Side& side_by_side = rows_are_lanes ? outputs.rows : outputs.columns;
  const Lattice::Side& in_turn = rows_are_lanes ? outputs.columns : outputs.rows;
  const PermanentFault fault(faults);
  const BrokenSteps broken = faults.broken.steps_of(outputs.rows.first, outputs.columns.first);
  thread_local std::vector<float> space;
  space.resize(Index{kLanes + in_turn.count + 1} * k);
  float* const panel = space.data();
  float* const zeros = panel + Index{kLanes} * k;
  float* const shared = zeros + k;
  std::fill_n(zeros, gemm.shape.channels, 0);
  for (int line = 0; line < in_turn.count; ++line)
    Operands(gemm, !rows_are_lanes, in_turn, zeros).copy_one(line, shared + Index{line} * k, 1);
  for (int first = 0; first < side_by_side.count; first += kLanes) {
    const int used = smaller(kLanes, side_by_side.count - first);
    Operands(gemm, rows_are_lanes, side_by_side, zeros).copy_panel({first, first + used}, panel);
    for (Index line = 0; line < in_turn.count; ++line) {
      std::array<Held, kLanes> sums{};
      const auto add = [&](Span steps) HWY_ATTR {
        for (Index step = steps.begin; step < steps.end; ++step) {
          for (int lane = 0; lane < kLanes; ++lane)
            sums[lane] = multiply_add(sums[lane], shared[line * k + step], panel[step * kLanes + lane]);
        }
      };
      pass_through(broken, {0, k}, add, [&]() HWY_ATTR {
        for (int lane = 0; lane < used; ++lane) sums[lane] = fault.on(sums[lane]);
      });
      for (int lane = 0; lane < used; ++lane) {
        const int own = side_by_side[first + lane];
        (rows_are_lanes ? gemm.output(own, in_turn[line]) : gemm.output(in_turn[line], own)) =
            as_output(faults, sums[lane]);
      }
    }
  }
}

HWY_FLATTEN void break_outputs(const Gemm& gemm, const FaultSettings& faults, const Lattice& outputs) {
  if (PermanentFault(faults).is_in_integers()) return break_lattice<double>(gemm, faults, outputs);
  break_lattice<float>(gemm, faults, outputs);
}

}  // namespace abft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft {

HWY_EXPORT(break_outputs);

void apply_broken_elements(const LayerJob& job) {
  const BrokenElements& broken = job.faults.broken;
  for (int element = 0; element < broken.count; ++element) {
    const Lattice outputs = broken.outputs_of(element, job.shape());
    if (outputs.size() == 0) continue;
    for (Index gemm = 0; gemm < job.batch.size(); ++gemm)
      ABFT_DISPATCH(break_outputs)(job.batch[gemm], job.faults, outputs);
    job.tally->flips +=
        job.batch.size() * outputs.size() *
        broken.steps_of(outputs.rows.first, outputs.columns.first).count_below(job.shape().k());
  }
}

}  // namespace abft
#endif
