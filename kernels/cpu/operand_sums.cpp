#include "kernels/cpu/operand_sums.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/simd.h"

namespace abft {
namespace {

// The outputs within `outputs` for which a tap reads the sample rather than its padding.
Span inside_image(const Axis& axis, int tap, Span outputs) {
  while (outputs.size() > 0 && !axis.contains(axis.input_at(outputs.begin, tap))) ++outputs.begin;
  while (outputs.size() > 0 && !axis.contains(axis.input_at(outputs.end - 1, tap))) --outputs.end;
  return outputs;
}

// For one row of taps.
void sum_stretch(const Gemm& gemm, int input_row, Span outputs, double* sums) {
  const Axis& across = gemm.shape.horizontal;
  const InputView& x = gemm.x;
  const int channels = gemm.shape.channels;
  const auto pixel = [&](int output, int tap) {
    return x.data + input_row * x.vertical + across.input_at(output, tap) * x.horizontal;
  };
  if (across.kernel == 3 && across.stride == 1 && across.dilation == 1 && across.padding <= 1 &&
      outputs.size() > 1 && x.channel == 1 && channels % 16 == 0) {
    return simd::sum_three_windows({pixel(outputs.begin, 1), x.horizontal, outputs.size(),
                                    !across.contains(across.input_at(outputs.begin, 0)),
                                    !across.contains(across.input_at(outputs.end - 1, 2))},
                                   channels, sums);
  }
  for (int tap = 0; tap < across.kernel; ++tap) {
    const Span inside = inside_image(across, tap, outputs);
    double* of_tap = sums + Index{tap} * channels;
    if (inside.size() > 0) {
      simd::sum_terms(pixel(inside.begin, tap), {inside.size(), across.stride * x.horizontal},
                      {channels, x.channel}, of_tap);
    } else {
      std::fill_n(of_tap, channels, 0.0);
    }
  }
}

}  // namespace

void sum_weight_rows(const Gemm& gemm, Span rows, double* sums) {
  const int channels = gemm.shape.channels;
  for (int tap = 0; tap < gemm.shape.taps(); ++tap) {
    simd::sum_terms(gemm.weights(rows.begin, tap), {rows.size(), gemm.w.row}, {channels, gemm.w.channel},
                    sums + Index{tap} * channels);
  }
}

Gemm Unfolding::of(const Gemm& gemm) {
  const GemmShape& shape = gemm.shape;
  const Axis& down = shape.vertical;
  const Axis& across = shape.horizontal;
  const Index width = across.size + 2 * across.padding;
  plane_.assign((down.size + 2 * down.padding) * width, 0);
  matrix_.resize(Index{shape.k()} * shape.n());
  for (Index channel = 0; channel < shape.channels; ++channel) {
    for (Index v = 0; v < down.size; ++v) {
      simd::gather(gemm.x.data + channel * gemm.x.channel + v * gemm.x.vertical,
                   {across.size, gemm.x.horizontal}, &plane_[(v + down.padding) * width + across.padding]);
    }
    for (int tap = 0; tap < shape.taps(); ++tap) {
      const float* corner =
          &plane_[tap / across.kernel * width * down.dilation + Index{tap % across.kernel} * across.dilation];
      float* row = &matrix_[(Index{tap} * shape.channels + channel) * shape.n()];
      for (Index v = 0; v < down.outputs; ++v)
        simd::gather(corner + v * down.stride * width, {across.outputs, across.stride},
                     row + v * across.outputs);
    }
  }
  return {.shape = GemmShape::plain(shape.m, shape.k(), shape.n()),
          .x = {matrix_.data(), 0, 0, shape.n(), 0, 1}};
}

void BlockSums::start(const Gemm& gemm, int block) {
  const GemmShape& shape = gemm.shape;
  block_ = block;
  padded_rows_ = shape.vertical.kernel > 1 ? shape.vertical.size + 2 * shape.vertical.padding : 0;
  known_.assign(std::max<Index>(Index{padded_rows_} * divide_up(shape.horizontal.outputs, block), 1), {});
  known_sums_.resize(known_.size() * shape.horizontal.kernel * shape.channels);
  total_.resize(shape.k());
}

const double* BlockSums::stretch(const Gemm& gemm, int input_row, Span outputs) {
  const Axis& down = gemm.shape.vertical;
  const int length = gemm.shape.horizontal.kernel * gemm.shape.channels;
  const Index slot =
      padded_rows_ > 0 ? Index{outputs.begin / block_} * padded_rows_ + input_row + down.padding : 0;
  double* sums = &known_sums_[slot * length];
  const Span known = std::exchange(known_[slot], outputs);
  if (padded_rows_ > 0 && known.begin == outputs.begin && known.end == outputs.end) return sums;
  if (down.contains(input_row)) {
    sum_stretch(gemm, input_row, outputs, sums);
  } else {
    std::fill_n(sums, length, 0.0);
  }
  return sums;
}

[[gnu::flatten]] const double* BlockSums::sum(const Gemm& gemm, Span columns) {
  const Axis& down = gemm.shape.vertical;
  const int width = gemm.shape.horizontal.outputs;
  const int length = gemm.shape.horizontal.kernel * gemm.shape.channels;
  const int first_row = columns.begin / width;
  const bool in_place = columns.end <= (first_row + 1) * width && down.dilation == 1;
  if (!in_place) std::ranges::fill(total_, 0.0);
  for (int row = first_row; row * width < columns.end; ++row) {
    const Span outputs{std::max(columns.begin - row * width, 0), std::min(columns.end - row * width, width)};
    for (int i = down.kernel - 1; i >= 0; --i) {
      const double* sums = stretch(gemm, down.input_at(row, i), outputs);
      if (in_place && i == 0) return sums;
      if (!in_place) simd::add(sums, &total_[Index{i} * length], length);
    }
  }
  return total_.data();
}

WindowSums::WindowSums(const GemmShape& shape)
    : shape_(shape), vertical_(runs_of(shape.vertical)), horizontal_(runs_of(shape.horizontal)) {}

std::vector<WindowSums::Run> WindowSums::runs_of(const Axis& axis) {
  std::vector<Run> runs;
  for (int phase = 0; phase < axis.stride; ++phase) {
    // In steps of the stride from `phase`.
    const int inputs = divide_up(axis.size - phase, axis.stride);
    const auto covered_by = [&](int tap) {
      const int offset = axis.input_at(0, tap) - phase;
      const int first = offset / axis.stride;
      return offset % axis.stride == 0 ? Span{std::max(first, 0), std::min(first + axis.outputs, inputs)}
                                       : Span();
    };
    for (int begin = 0, end = inputs; begin < inputs; begin = std::exchange(end, inputs)) {
      std::vector<int> taps;
      for (int tap = 0; tap < axis.kernel; ++tap) {
        const Span covered = covered_by(tap);
        if (covered.begin > begin) {
          end = std::min(end, covered.begin);
        } else if (covered.end > begin) {
          end = std::min(end, covered.end);
          taps.push_back(tap);
        }
      }
      if (!taps.empty()) runs.push_back({phase + begin * axis.stride, end - begin, std::move(taps)});
    }
  }
  return runs;
}

void WindowSums::add(const InputView& x, int channels, double* sums, Index tap_step) {
  for (const Run& down : vertical_) {
    for (const Run& across : horizontal_) {
      simd::Strided outer{down.count, shape_.vertical.stride * x.vertical};
      simd::Strided inner{across.count, shape_.horizontal.stride * x.horizontal};
      if (inner.count == 1) std::swap(outer, inner);
      const float* corner = x.data + down.first * x.vertical + across.first * x.horizontal;
      patch_.resize(channels);
      simd::sum_terms(corner, inner, {channels, x.channel}, patch_.data());
      for (int line = 1; line < outer.count; ++line) {
        simd::add_terms(corner + line * outer.step, inner, {channels, x.channel}, patch_.data());
      }
      for (const int i : down.taps) {
        for (const int j : across.taps) {
          simd::add(patch_.data(), sums + (Index{i} * shape_.horizontal.kernel + j) * tap_step, channels);
        }
      }
    }
  }
}

}  // namespace abft
