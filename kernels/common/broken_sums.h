#pragma once

#include "kernels/common/fault_model.h"

// Computes the outputs whose running sums pass broken elements. What a stuck bit does depends on the sum that
// it meets, and so on all the faults before it. These outputs are therefore added up step by step.
namespace abft {

// What a broken element does to each sum that leaves it.
struct PermanentFault {
  Encoding encoding;
  FaultKind kind;
  std::uint32_t mask;

  ABFT_HD explicit PermanentFault(const FaultSettings& faults)
      : encoding(faults.format.sum(faults.scales)),
        kind(faults.model.kind),
        mask(Word(encoding, faults.model.bits).whole_mask(kind)) {}

  ABFT_HD bool is_in_integers() const { return encoding.kind == Encoding::Kind::wrapping; }
  ABFT_HD double on(double sum) const { return faulty_value(encoding, kind, sum, mask); }
};

// int8's sums wrap around.
ABFT_HD inline float as_output(const FaultSettings& faults, double value) {
  if (!faults.format.is_quantised()) return static_cast<float>(value);
  const Encoding wrapping = faults.format.sum(faults.scales);
  return static_cast<float>(decode(wrapping, encode(wrapping, value)));
}

// The running sums of outputs that meet broken elements at the same steps. Each addition waits for the one
// before it, so a CPU takes several outputs side by side.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is host-only.
template <int Lanes>
class BrokenSums {
 public:
  double sums[Lanes] = {};

  ABFT_HD BrokenSums(const Gemm& gemm, PermanentFault fault) : gemm_(gemm), fault_(fault) {}

  ABFT_HD void put(int lane, int row, int column) {
    const Axis& down = gemm_.shape.vertical;
    const Axis& across = gemm_.shape.horizontal;
    const int top = tops_[lane] = down.input_at(column / across.outputs, 0);
    const int left = lefts_[lane] = across.input_at(column % across.outputs, 0);
    weights_[lane] = gemm_.weights(row, 0);
    corners_[lane] = top * gemm_.x.vertical + left * gemm_.x.horizontal;
    meets_padding_ = meets_padding_ || top < 0 || left < 0 ||
                     top + (down.kernel - 1) * down.dilation >= down.size ||
                     left + (across.kernel - 1) * across.dilation >= across.size;
  }

  ABFT_OUT_OF_LINE void add(Span steps, const BrokenSteps& broken) {
    for (int begin = steps.begin; begin < steps.end;) {
      const int hit = broken.first_from(begin);
      const Span sound{begin, smaller(hit + 1, steps.end)};
      if (fault_.is_in_integers()) {
        meets_padding_ ? add_products<double, true>(sound) : add_products<double, false>(sound);
      } else {
        meets_padding_ ? add_products<float, true>(sound) : add_products<float, false>(sound);
      }
      if (hit < steps.end) {
        for (double& sum : sums) sum = fault_.on(sum);
      }
      begin = sound.end;
    }
  }

 private:
  // A product is exact in fp64, and each sum is rounded as the accumulator would hold it.
  template <class Held, bool MeetsPadding>
  ABFT_HD void add_products(Span steps) {
    const Axis& down = gemm_.shape.vertical;
    const Axis& across = gemm_.shape.horizontal;
    double own[Lanes];
    for (int lane = 0; lane < Lanes; ++lane) own[lane] = sums[lane];
    for (int step = steps.begin; step < steps.end; ++step) {
      const int below = at_.row * down.dilation;
      const int right = at_.column * across.dilation;
      const Index in_w = (at_.row * across.kernel + at_.column) * gemm_.w.tap + at_.channel * gemm_.w.channel;
      const Index in_x =
          below * gemm_.x.vertical + right * gemm_.x.horizontal + at_.channel * gemm_.x.channel;
      for (int lane = 0; lane < Lanes; ++lane) {
        const bool is_inside =
            !MeetsPadding || (down.contains(tops_[lane] + below) && across.contains(lefts_[lane] + right));
        const double input = is_inside ? gemm_.x.data[corners_[lane] + in_x] : 0;
        own[lane] = static_cast<Held>(own[lane] + weights_[lane][in_w] * input);
      }
      at_.advance(down.kernel, across.kernel);
    }
    for (int lane = 0; lane < Lanes; ++lane) sums[lane] = own[lane];
  }

  // The next step, in the weight's own order: channel by channel, taps innermost.
  struct Position {
    int channel = 0;
    int row = 0;
    int column = 0;

    ABFT_HD void advance(int rows, int columns) {
      if (++column < columns) return;
      column = 0;
      if (++row < rows) return;
      row = 0;
      ++channel;
    }
  };

  const Gemm& gemm_;
  PermanentFault fault_;
  Position at_;
  const float* weights_[Lanes] = {};
  Index corners_[Lanes] = {};  // These three are of each output's patch.
  int tops_[Lanes] = {};
  int lefts_[Lanes] = {};
  bool meets_padding_ = false;
};
// NOLINTEND(modernize-avoid-c-arrays)

// Replaces up to `Lanes` outputs of a lattice, from `first` on. Returns how many operations were hit.
template <int Lanes>
ABFT_HD Count break_outputs(const Gemm& gemm, const FaultSettings& faults, const Lattice& outputs,
                            Index first) {
  const auto used = static_cast<int>(smaller<Index>(Lanes, outputs.size() - first));
  const BrokenSteps steps = faults.broken.steps_of(outputs.row(first), outputs.column(first));
  BrokenSums<Lanes> walk(gemm, PermanentFault(faults));
  for (int lane = 0; lane < Lanes; ++lane) {
    const Index at = first + smaller(lane, used - 1);
    walk.put(lane, outputs.row(at), outputs.column(at));
  }
  walk.add({0, gemm.shape.k()}, steps);
  for (int lane = 0; lane < used; ++lane)
    gemm.output(outputs.row(first + lane), outputs.column(first + lane)) = as_output(faults, walk.sums[lane]);
  return used * steps.count_below(gemm.shape.k());
}

}  // namespace abft
