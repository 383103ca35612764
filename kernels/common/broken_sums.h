#pragma once

#include "kernels/common/fault_model.h"

// Computes the outputs whose running sums pass broken elements. What a stuck bit does depends on the sum that
// it meets, and so on all the faults before it. These outputs are therefore added up step by step.
namespace abft {

// What a broken element does to each sum that leaves it. Sums of integers are held in fp64, where they are
// exact, and all others in fp32.
class PermanentFault {
 public:
  ABFT_HD explicit PermanentFault(const FaultSettings& faults)
      : encoding_(faults.format.sum(faults.scales)),
        kind_(faults.model.kind),
        mask_(Word(encoding_, faults.model.bits).whole_mask(kind_)) {}

  ABFT_HD bool is_in_integers() const { return encoding_.kind == Encoding::Kind::wrapping; }

  // These are faulty_value, without the rounding that a whole number does not need.
  ABFT_HD double on(double sum) const {
    const auto code =
        static_cast<std::uint32_t>(static_cast<Index>(sum * power_of_two(encoding_.fraction_bits)));
    return static_cast<std::int32_t>(with_fault(kind_, code, mask_)) * power_of_two(-encoding_.fraction_bits);
  }
  ABFT_HD float on(float sum) const {
    return encoding_.kind == Encoding::Kind::floating
               ? bits_as<float>(with_fault(kind_, bits_as<std::uint32_t>(sum), mask_))
               : static_cast<float>(faulty_value(encoding_, kind_, sum, mask_));
  }

 private:
  Encoding encoding_;
  FaultKind kind_;
  std::uint32_t mask_;
};

ABFT_HD inline double multiply_add(double sum, float w, float x) { return sum + w * x; }
ABFT_HD inline float multiply_add(float sum, float w, float x) { return fmaf(w, x, sum); }

// int8's sums wrap around.
ABFT_HD inline float as_output(const FaultSettings& faults, double value) {
  if (!faults.format.is_quantised()) return static_cast<float>(value);
  const Encoding wrapping = faults.format.sum(faults.scales);
  return static_cast<float>(decode(wrapping, encode(wrapping, value)));
}

// Calls add(steps) for each stretch up to a broken element, and then spoil().
template <class Add, class Spoil>
ABFT_HD void pass_through(const BrokenSteps& broken, Span steps, Add add, Spoil spoil) {
  for (int begin = steps.begin; begin < steps.end;) {
    const int hit = broken.first_from(begin);
    add(Span{begin, smaller(hit + 1, steps.end)});
    if (hit < steps.end) spoil();
    begin = hit + 1;
  }
}

// The running sum of one output.
class BrokenSum {
 public:
  double sum = 0;

  ABFT_HD BrokenSum(const Gemm& gemm, const FaultSettings& faults, int row, int column)
      : gemm_(gemm),
        fault_(faults),
        broken_(faults.broken.steps_of(row, column)),
        weights_(gemm.weights(row, 0)),
        top_(gemm.shape.vertical.input_at(column / gemm.shape.horizontal.outputs, 0)),
        left_(gemm.shape.horizontal.input_at(column % gemm.shape.horizontal.outputs, 0)) {}

  // Goes on until so many steps are done.
  ABFT_OUT_OF_LINE void add_until(int steps) {
    sum =
        fault_.is_in_integers() ? added(sum, {done_, steps}) : added(static_cast<float>(sum), {done_, steps});
    done_ = steps;
  }

 private:
  template <class Held>
  ABFT_HD double added(Held total, Span steps) {
    const auto add = [&](Span sound) {
      for (int step = sound.begin; step < sound.end; ++step) total = with_next_product(total);
    };
    pass_through(broken_, steps, add, [&] { total = fault_.on(total); });
    return total;
  }

  // In the weight's own order: channel by channel, taps innermost.
  template <class Held>
  ABFT_HD Held with_next_product(Held total) {
    const Axis& down = gemm_.shape.vertical;
    const Axis& across = gemm_.shape.horizontal;
    const int v = top_ + tap_row_ * down.dilation;
    const int h = left_ + tap_column_ * across.dilation;
    const InputView& x = gemm_.x;
    total = multiply_add(
        total, weights_[(tap_row_ * across.kernel + tap_column_) * gemm_.w.tap + channel_ * gemm_.w.channel],
        down.contains(v) && across.contains(h)
            ? x.data[v * x.vertical + h * x.horizontal + channel_ * x.channel]
            : 0);
    if (++tap_column_ < across.kernel) return total;
    tap_column_ = 0;
    if (++tap_row_ < down.kernel) return total;
    tap_row_ = 0;
    ++channel_;
    return total;
  }

  const Gemm& gemm_;
  PermanentFault fault_;
  BrokenSteps broken_;
  const float* weights_;
  int top_;  // These two are the corner of the output's patch.
  int left_;
  int done_ = 0;
  int channel_ = 0;
  int tap_row_ = 0;
  int tap_column_ = 0;
};

}  // namespace abft
