#pragma once

#include "kernels/common/team.h"

// Every sum here is fp64, so a deviation shows the GEMM's own round-off and none of the checker's.
// Vectors of length K (αW, Xαᵀ) are stored tap by tap, channels innermost.
// Besides what OneThread has, a team supplies `sum` and `running_sum`. PlainMath has them as plain loops.
namespace abft {

struct PlainMath : OneThread {
  template <class A, class B>
  ABFT_HD static double dot(const A* a, Index a_step, const B* b, Index b_step, int length) {
    double total = 0;
    for (int i = 0; i < length; ++i) total += static_cast<double>(a[i * a_step]) * b[i * b_step];
    return total;
  }

  template <class T>
  ABFT_HD static double sum(const T* values, Index step, int length) {
    double total = 0;
    for (int i = 0; i < length; ++i) total += values[i * step];
    return total;
  }

  ABFT_HD static double running_sum(const Gemm& gemm, int row, int column, int k);
};

// With k as the vectors have it.
ABFT_HD inline double weight_at(const Gemm& gemm, int row, int k) {
  return gemm.weights(row, k / gemm.shape.channels)[k % gemm.shape.channels * gemm.w.channel];
}

ABFT_HD inline double input_at(const Gemm& gemm, int k, int column) {
  const float* pixel = gemm.pixel(k / gemm.shape.channels, column);
  return pixel ? pixel[k % gemm.shape.channels * gemm.x.channel] : 0;
}

// Calls visit(tap, pixel) for each tap of a column's patch that is not padding.
template <class Visit>
ABFT_HD void for_each_tap(const Gemm& gemm, int column, Visit visit) {
  const Axis& down = gemm.shape.vertical;
  const Axis& across = gemm.shape.horizontal;
  const int output_row = column / across.outputs;
  const int output_column = column % across.outputs;
  for (int i = 0; i < down.kernel; ++i) {
    const int v = down.input_at(output_row, i);
    if (!down.contains(v)) continue;
    for (int j = 0; j < across.kernel; ++j) {
      const int h = across.input_at(output_column, j);
      if (!across.contains(h)) continue;
      visit(i * across.kernel + j, gemm.x.data + v * gemm.x.vertical + h * gemm.x.horizontal);
    }
  }
}

// What a row of a tile should add up to: W(row, ·) · Xαᵀ.
ABFT_HD inline double row_checksum(const Gemm& gemm, int row, const double* x_sums) {
  const int channels = gemm.shape.channels;
  if (gemm.w.tap == channels * gemm.w.channel) {
    return PlainMath::dot(gemm.weights(row, 0), gemm.w.channel, x_sums, 1, gemm.shape.k());
  }
  double total = 0;
  for (int tap = 0; tap < gemm.shape.taps(); ++tap) {
    total +=
        PlainMath::dot(gemm.weights(row, tap), gemm.w.channel, x_sums + Index{tap} * channels, 1, channels);
  }
  return total;
}

// What a column of a tile should add up to: αW · X(·, column).
ABFT_HD inline double column_checksum(const Gemm& gemm, int column, const double* w_sums) {
  const int channels = gemm.shape.channels;
  double total = 0;
  for_each_tap(gemm, column, [&](int tap, const float* pixel) {
    total += PlainMath::dot(pixel, gemm.x.channel, w_sums + Index{tap} * channels, 1, channels);
  });
  return total;
}

// The clean sum of an element's products 0 to k, in the weight's own order: channel by channel, taps
// innermost.
template <class Team>
ABFT_HD double running_sum_by_taps(const Gemm& gemm, int row, int column, int k) {
  const int last_channel = k / gemm.shape.taps();
  const int last_tap = k % gemm.shape.taps();
  double total = 0;
  for_each_tap(gemm, column, [&](int tap, const float* pixel) {
    const int channels = last_channel + (tap <= last_tap ? 1 : 0);
    total += Team::dot(gemm.weights(row, tap), gemm.w.channel, pixel, gemm.x.channel, channels);
  });
  return total;
}

ABFT_HD inline double PlainMath::running_sum(const Gemm& gemm, int row, int column, int k) {
  return running_sum_by_taps<PlainMath>(gemm, row, column, k);
}

template <class Team>
ABFT_HD double row_sum(const Gemm& gemm, int row, Span columns) {
  return columns.size() > 0 ? Team::sum(&gemm.output(row, columns.begin), gemm.y.column, columns.size()) : 0;
}

template <class Team>
ABFT_HD double column_sum(const Gemm& gemm, Span rows, int column) {
  return rows.size() > 0 ? Team::sum(&gemm.output(rows.begin, column), gemm.y.row, rows.size()) : 0;
}

}  // namespace abft
