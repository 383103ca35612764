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

template <int Count>
HWY_INLINE std::array<Doubles, Count> zeros() {
  std::array<Doubles, Count> sums;
#pragma GCC unroll 16
  for (Doubles& sum : sums) sum = hn::Zero(kDoubles);
  return sums;
}

constexpr int kTogether = 4;

// Rows × Vectors dot products, each summed in the same order whatever those two are.
template <int Rows, int Vectors>
HWY_INLINE void dot_block(const Gemm& gemm, int row, const double* x_sums, double* checksums, Index step) {
  auto sums = zeros<Rows * Vectors>();
  const float* w = gemm.weights(row, 0);
  const Index k = gemm.shape.k();
  for (Index i = 0; i < k; i += width()) {
#pragma GCC unroll 8
    for (int other = 0; other < Rows; ++other) {
      const Doubles weights = load(w + other * gemm.w.row + i);
#pragma GCC unroll 8
      for (int vector = 0; vector < Vectors; ++vector) {
        Doubles& sum = sums[vector * Rows + other];
        sum = hn::MulAdd(weights, load(x_sums + vector * k + i), sum);
      }
    }
  }
#pragma GCC unroll 16
  for (int sum = 0; sum < Rows * Vectors; ++sum) checksums[sum / Rows * step + sum % Rows] = total(sums[sum]);
}

template <int Rows>
HWY_INLINE void dot_all_vectors(const Gemm& gemm, int row, const double* x_sums, int vectors,
                                double* checksums, Index step) {
  const Index k = gemm.shape.k();
  Index vector = 0;
  for (; vector + kTogether <= vectors; vector += kTogether)
    dot_block<Rows, kTogether>(gemm, row, x_sums + vector * k, checksums + vector * step, step);
  for (; vector < vectors; ++vector)
    dot_block<Rows, 1>(gemm, row, x_sums + vector * k, checksums + vector * step, step);
}

HWY_FLATTEN void dot_rows(const Gemm& gemm, Span rows, const double* x_sums, int vectors, double* checksums) {
  int row = rows.begin;
  for (; vectors == 1 && row + 8 <= rows.end; row += 8)
    dot_block<8, 1>(gemm, row, x_sums, checksums + row - rows.begin, 0);
  for (; row + kTogether <= rows.end; row += kTogether)
    dot_all_vectors<kTogether>(gemm, row, x_sums, vectors, checksums + row - rows.begin, rows.size());
  for (; row < rows.end; ++row)
    dot_all_vectors<1>(gemm, row, x_sums, vectors, checksums + row - rows.begin, rows.size());
}

// Columns that are neighbours in one row of the image. Each pixel is read once for all taps that cover it.
// Only the first and the last may be padding.
template <int Columns, int Width, int Stride>
HWY_INLINE void dot_neighbours(const Gemm& gemm, int output_row, int first, const double* w_sums,
                               double* checksums) {
  constexpr int kPixels = (Columns - 1) * Stride + Width;
  const Axis& down = gemm.shape.vertical;
  const Axis& across = gemm.shape.horizontal;
  const Index channels = gemm.shape.channels;
  const int left = across.input_at(first, 0);
  const Index step = gemm.x.horizontal;
  auto sums = zeros<Columns>();
  for (int i = 0; i < down.kernel; ++i, w_sums += Width * channels) {
    const int v = down.input_at(output_row, i);
    const Index corner = v * gemm.x.vertical + left * step;
    for (Index channel = 0; down.contains(v) && channel < channels; channel += width()) {
#pragma GCC unroll 32
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        if ((pixel == 0 || pixel == kPixels - 1) && !across.contains(left + pixel)) continue;
        if (pixel % Stride >= Width) continue;
        const Doubles input = load(gemm.x.data + corner + pixel * step + channel);
#pragma GCC unroll 4
        for (int j = 0; j < Width; ++j) {
          const int column = (pixel - j) / Stride;
          if (pixel >= j && (pixel - j) % Stride == 0 && column < Columns)
            sums[column] = hn::MulAdd(input, load(w_sums + j * channels + channel), sums[column]);
        }
      }
    }
  }
#pragma GCC unroll 8
  for (int column = 0; column < Columns; ++column) checksums[column] = total(sums[column]);
}

template <int Width, int Stride>
HWY_FLATTEN void dot_columns(const Gemm& gemm, Span columns, const double* w_sums, double* checksums) {
  const int width = gemm.shape.horizontal.outputs;
  for (int column = columns.begin; column < columns.end;) {
    const int row = column / width;
    const int end = smaller(width, columns.end - row * width);
    int first = column % width;
    const auto take = [&](auto together) HWY_ATTR {
      for (; first + together <= end; first += together, checksums += together)
        dot_neighbours<together, Width, Stride>(gemm, row, first, w_sums, checksums);
    };
    take(std::integral_constant<int, 8>());
    take(std::integral_constant<int, 2>());
    take(std::integral_constant<int, 1>());
    column = row * width + end;
  }
}

void dot_any_columns(const Gemm& gemm, Span columns, const double* w_sums, double* checksums) {
  const Axis& across = gemm.shape.horizontal;
  const auto narrow = across.stride == 1 ? dot_columns<1, 1> : dot_columns<1, 2>;
  const auto wide = across.stride == 1 ? dot_columns<3, 1> : dot_columns<3, 2>;
  (across.kernel == 1 ? narrow : wide)(gemm, columns, w_sums, checksums);
}

}  // namespace abft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft::simd {

HWY_EXPORT(multiply_any);
HWY_EXPORT(sum_through_any);
HWY_EXPORT(dot_rows);
HWY_EXPORT(dot_any_columns);

namespace {

bool fills_vectors(const GemmShape& shape, Index channel_step) {
  return channel_step == 1 && shape.channels % 16 == 0;
}

bool has_a_common_patch(const Gemm& gemm) {
  const int side = gemm.shape.horizontal.kernel;
  return (side == 1 || side == 3) && side == gemm.shape.vertical.kernel &&
         fills_vectors(gemm.shape, gemm.x.channel) && gemm.w.channel == 1;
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

void column_checksums(const Gemm& gemm, Span columns, const double* w_sums, double* checksums) {
  const Axis& across = gemm.shape.horizontal;
  if (has_a_common_patch(gemm) && across.stride <= 2 && across.dilation == 1 &&
      across.padding <= across.kernel / 2)
    return ABFT_DISPATCH(dot_any_columns)(gemm, columns, w_sums, checksums);
  for (int column = columns.begin; column < columns.end; ++column)
    *checksums++ = column_checksum<Loops>(gemm, column, w_sums);
}

void row_checksums(const Gemm& gemm, Span rows, const double* x_sums, int vectors, double* checksums) {
  if (fills_vectors(gemm.shape, gemm.w.channel) &&
      (gemm.shape.taps() == 1 || gemm.w.tap == gemm.shape.channels))
    return ABFT_DISPATCH(dot_rows)(gemm, rows, x_sums, vectors, checksums);
  for (Index vector = 0; vector < vectors; ++vector) {
    for (int row = rows.begin; row < rows.end; ++row)
      *checksums++ = row_checksum<Loops>(gemm, row, x_sums + vector * gemm.shape.k());
  }
}

}  // namespace abft::simd
#endif
