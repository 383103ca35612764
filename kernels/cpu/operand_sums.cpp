#include "kernels/cpu/operand_sums.h"

#include <algorithm>

#include "kernels/cpu/simd.h"

namespace abft {
namespace {

// The outputs within `outputs` for which a tap reads the image rather than its padding.
Span inside_image(const Axis& axis, int tap, Span outputs) {
  while (outputs.size() > 0 && !axis.contains(axis.input_at(outputs.begin, tap))) ++outputs.begin;
  while (outputs.size() > 0 && !axis.contains(axis.input_at(outputs.end - 1, tap))) --outputs.end;
  return outputs;
}

}  // namespace

void sum_weight_rows(const Gemm& gemm, Span rows, double* sums) {
  const int channels = gemm.shape.channels;
  std::fill_n(sums, gemm.shape.k(), 0.0);
  for (int tap = 0; tap < gemm.shape.taps(); ++tap) {
    simd::add_terms(gemm.weights(rows.begin, tap), {rows.size(), gemm.w.row}, {channels, gemm.w.channel},
                    sums + Index{tap} * channels);
  }
}

void sum_input_columns(const Gemm& gemm, Span columns, double* sums) {
  const Axis& down = gemm.shape.vertical;
  const Axis& across = gemm.shape.horizontal;
  const InputView& x = gemm.x;
  const int channels = gemm.shape.channels;
  std::fill_n(sums, gemm.shape.k(), 0.0);
  for (int row = columns.begin / across.outputs; row * across.outputs < columns.end; ++row) {
    const int start = row * across.outputs;
    const Span in_row{std::max(columns.begin - start, 0), std::min(columns.end - start, across.outputs)};
    for (int j = 0; j < across.kernel; ++j) {
      const Span outputs = inside_image(across, j, in_row);
      for (int i = 0; i < down.kernel && outputs.size() > 0; ++i) {
        const int v = down.input_at(row, i);
        if (!down.contains(v)) continue;
        simd::add_terms(x.data + v * x.vertical + across.input_at(outputs.begin, j) * x.horizontal,
                        {outputs.size(), across.stride * x.horizontal}, {channels, x.channel},
                        sums + (Index{i} * across.kernel + j) * channels);
      }
    }
  }
}

WindowSums::WindowSums(const GemmShape& shape)
    : shape_(shape), vertical_(runs_of(shape.vertical)), horizontal_(runs_of(shape.horizontal)) {}

std::vector<WindowSums::Run> WindowSums::runs_of(const Axis& axis) {
  std::vector<Run> runs;
  std::vector<int> taps;
  for (int phase = 0; phase < axis.stride; ++phase) {
    bool continues = false;
    for (int input = phase; input < axis.size; input += axis.stride) {
      taps.clear();
      for (int tap = 0; tap < axis.kernel; ++tap) {
        const int offset = input - axis.input_at(0, tap);
        if (offset >= 0 && offset % axis.stride == 0 && offset / axis.stride < axis.outputs)
          taps.push_back(tap);
      }
      if (continues && runs.back().taps == taps) {
        ++runs.back().count;
      } else if (!taps.empty()) {
        runs.push_back({input, 1, taps});
      }
      continues = !taps.empty();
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
      patch_.assign(channels, 0.0);
      for (int line = 0; line < outer.count; ++line) {
        simd::add_terms(corner + line * outer.step, inner, {channels, x.channel}, patch_.data());
      }
      for (const int i : down.taps) {
        for (const int j : across.taps) {
          double* tap = sums + (Index{i} * shape_.horizontal.kernel + j) * tap_step;
          for (int channel = 0; channel < channels; ++channel) tap[channel] += patch_[channel];
        }
      }
    }
  }
}

}  // namespace abft
