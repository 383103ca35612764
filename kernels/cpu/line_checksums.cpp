#include "kernels/cpu/line_checksums.h"

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/line_checksums.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace abft::simd::HWY_NAMESPACE {

template <int Count>
HWY_INLINE std::array<Doubles, Count> zeros() {
  std::array<Doubles, Count> sums;
#pragma GCC unroll 16
  for (Doubles& sum : sums) sum = hn::Zero(kDoubles);
  return sums;
}

// Their sums stay in registers, of which only the widest vectors have more than 16.
constexpr int kVectorsTogether = 4;
constexpr int kLinesTogether = hn::MaxLanes(kDoubles) < 8 ? 3 : 4;

// Lines × Vectors dot products, each summed in the same order whatever those two are.
template <int Lines, int Vectors, class Value>
HWY_INLINE void dot_block(const Value* values, Index line_step, const double* vectors, Index k,
                          double* checksums, Index step) {
  auto sums = zeros<Lines * Vectors>();
  const Index whole = k / width() * width();
  for (Index i = 0; i < whole; i += width()) {
#pragma GCC unroll 8
    for (int vector = 0; vector < Vectors; ++vector) {
      const Doubles next = load(vectors + vector * k + i);
#pragma GCC unroll 8
      for (int line = 0; line < Lines; ++line) {
        Doubles& sum = sums[vector * Lines + line];
        sum = hn::MulAdd(load(values + line * line_step + i), next, sum);
      }
    }
  }
#pragma GCC unroll 16
  for (int sum = 0; sum < Lines * Vectors; ++sum)
    checksums[sum / Lines * step + sum % Lines] = total(sums[sum]);
}

// Calls visit(first, size) for blocks of `Size`, and then of 1. The size is a constant.
template <int Size, class Visit>
HWY_INLINE void in_blocks(Index count, Visit visit) {
  Index first = 0;
  for (; first + Size <= count; first += Size) visit(first, std::integral_constant<int, Size>());
  for (; first < count; ++first) visit(first, std::integral_constant<int, 1>());
}

// A vector's step is its length, and that of a line.
template <class Value>
HWY_INLINE void dot_any_lines(const Value* values, Strided lines, const double* vectors, Strided of_vectors,
                              double* checksums, Index step) {
  const Index k = of_vectors.step;
  const auto dot = [&](Index line, auto some_lines, Index vector, auto some_vectors) HWY_ATTR {
    dot_block<some_lines, some_vectors>(values + line * lines.step, lines.step, vectors + vector * k, k,
                                        checksums + vector * step + line, step);
  };
  // The larger operand is read once.
  if (of_vectors.count == 1) {
    in_blocks<8>(lines.count, [&](Index line, auto size)
                                  HWY_ATTR { dot(line, size, 0, std::integral_constant<int, 1>()); });
  } else if (2 * of_vectors.count > lines.count) {
    in_blocks<kVectorsTogether>(of_vectors.count, [&](Index vector, auto some_vectors) HWY_ATTR {
      in_blocks<kLinesTogether>(
          lines.count, [&](Index line, auto size) HWY_ATTR { dot(line, size, vector, some_vectors); });
    });
  } else {
    in_blocks<kLinesTogether>(lines.count, [&](Index line, auto some_lines) HWY_ATTR {
      in_blocks<kVectorsTogether>(
          of_vectors.count, [&](Index vector, auto size) HWY_ATTR { dot(line, some_lines, vector, size); });
    });
  }
  for (Index i = k / width() * width(); i < k; ++i) {
    for (Index vector = 0; vector < of_vectors.count; ++vector) {
      for (Index line = 0; line < lines.count; ++line)
        checksums[vector * step + line] += values[line * lines.step + i] * vectors[vector * k + i];
    }
  }
}

HWY_FLATTEN void dot_lines(const float* values, Strided lines, const double* vectors, Strided of_vectors,
                           double* checksums, Index step) {
  dot_any_lines(values, lines, vectors, of_vectors, checksums, step);
}

HWY_FLATTEN void dot_sums(const double* w_sums, int row_blocks, const double* x_sums, Strided of_vectors,
                          double* checksums) {
  dot_any_lines(w_sums, {row_blocks, of_vectors.step}, x_sums, of_vectors, checksums, row_blocks);
}

// For an X that lies row by row.
void combine_rows(const float* x, Strided rows, Index columns, const double* w_sums, double* checksums) {
  Index column = 0;
  for (; column + 2 * width() <= columns; column += 2 * width()) {
    auto sums = zeros<2>();
    for (Index k = 0; k < rows.count; ++k) {
      for (Index half = 0; half < 2; ++half)
        sums[half] = hn::MulAdd(hn::Set(kDoubles, w_sums[k]),
                                load(x + k * rows.step + column + half * width()), sums[half]);
    }
    for (Index half = 0; half < 2; ++half)
      hn::StoreU(sums[half], kDoubles, checksums + column + half * width());
  }
  for (; column < columns; ++column)
    checksums[column] = PlainMath::dot(x + column, rows.step, w_sums, 1, rows.count);
}

// Columns that are neighbours in one row of the image, under a kernel 3 wide at stride 1. Each pixel is read
// once for all taps that cover it. Only the first and the last may be padding.
template <int Columns>
HWY_INLINE void dot_neighbours(const Gemm& gemm, int output_row, int first, const double* w_sums,
                               double* checksums) {
  constexpr int kWidth = 3;
  constexpr int kPixels = Columns + kWidth - 1;
  const Axis& down = gemm.shape.vertical;
  const Axis& across = gemm.shape.horizontal;
  const Index channels = gemm.shape.channels;
  const int left = across.input_at(first, 0);
  const Index step = gemm.x.horizontal;
  auto sums = zeros<Columns>();
  for (int i = 0; i < down.kernel; ++i, w_sums += kWidth * channels) {
    const int v = down.input_at(output_row, i);
    const Index corner = v * gemm.x.vertical + left * step;
    for (Index channel = 0; down.contains(v) && channel < channels; channel += width()) {
#pragma GCC unroll 32
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        if ((pixel == 0 || pixel == kPixels - 1) && !across.contains(left + pixel)) continue;
        const Doubles input = load(gemm.x.data + corner + pixel * step + channel);
#pragma GCC unroll 4
        for (int j = 0; j < kWidth; ++j) {
          const int column = pixel - j;
          if (column >= 0 && column < Columns)
            sums[column] = hn::MulAdd(input, load(w_sums + j * channels + channel), sums[column]);
        }
      }
    }
  }
#pragma GCC unroll 8
  for (int column = 0; column < Columns; ++column) checksums[column] = total(sums[column]);
}

HWY_FLATTEN void dot_columns(const Gemm& gemm, Span columns, const double* w_sums, double* checksums) {
  const int width = gemm.shape.horizontal.outputs;
  for (int column = columns.begin; column < columns.end;) {
    const int row = column / width;
    const int end = smaller(width, columns.end - row * width);
    int first = column % width;
    const auto take = [&](auto together) HWY_ATTR {
      for (; first + together <= end; first += together, checksums += together)
        dot_neighbours<together>(gemm, row, first, w_sums, checksums);
    };
    take(std::integral_constant<int, 8>());
    take(std::integral_constant<int, 2>());
    take(std::integral_constant<int, 1>());
    column = row * width + end;
  }
}

}  // namespace abft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft::simd {

HWY_EXPORT(dot_lines);
HWY_EXPORT(dot_sums);
HWY_EXPORT(combine_rows);
HWY_EXPORT(dot_columns);

namespace {

constexpr int kMostGathered = 16;
constexpr int kFewVectors = 4;  // For more, it pays to gather each column once.

// For lines whose K values do not lie together. copy(line, to) has to put them in the vectors' order.
template <class Copy>
void dot_gathered(Span lines, const double* vectors, Strided of_vectors, double* checksums, Copy copy) {
  const Index k = of_vectors.step;
  thread_local std::vector<float> gathered;
  for (int first = lines.begin; first < lines.end; first += kMostGathered) {
    const int count = smaller(kMostGathered, lines.end - first);
    gathered.assign(count * k, 0);
    for (int line = 0; line < count; ++line) copy(first + line, &gathered[line * k]);
    ABFT_DISPATCH(dot_lines)(gathered.data(), {count, k}, vectors, of_vectors,
                             checksums + first - lines.begin, lines.size());
  }
}

}  // namespace

void tile_checksums(const double* w_sums, int row_blocks, const double* x_sums, int vectors, int k,
                    double* checksums) {
  if (Index{row_blocks} * k > kLargestSmallSums)
    return ABFT_DISPATCH(dot_sums)(w_sums, row_blocks, x_sums, {vectors, k}, checksums);
  for (Index vector = 0; vector < vectors; ++vector) {
    for (Index block = 0; block < row_blocks; ++block)
      *checksums++ = dot(w_sums + block * k, x_sums + vector * k, k);
  }
}

void row_checksums(const Gemm& gemm, Span rows, const double* x_sums, int vectors, double* checksums) {
  const GemmShape& shape = gemm.shape;
  const Strided of_vectors{vectors, shape.k()};
  if (gemm.w.channel == 1 && (shape.taps() == 1 || gemm.w.tap == shape.channels))
    return ABFT_DISPATCH(dot_lines)(gemm.weights(rows.begin, 0), {rows.size(), gemm.w.row}, x_sums,
                                    of_vectors, checksums, rows.size());
  dot_gathered(rows, x_sums, of_vectors, checksums, [&](int row, float* to) {
    for (int tap = 0; tap < shape.taps(); ++tap)
      gather(gemm.weights(row, tap), {shape.channels, gemm.w.channel}, to + Index{tap} * shape.channels);
  });
}

void column_checksums(const Gemm& gemm, Span columns, const double* w_sums, int vectors, double* checksums) {
  const GemmShape& shape = gemm.shape;
  const Axis& across = shape.horizontal;
  const Strided of_vectors{vectors, shape.k()};
  const bool is_plain = across == Axis::of(across.size) && shape.vertical == Axis::of(shape.vertical.size) &&
                        (shape.vertical.size == 1 || gemm.x.vertical == across.size * gemm.x.horizontal);
  if (gemm.x.channel == 1 && is_plain) {
    return ABFT_DISPATCH(dot_lines)(gemm.x.data + columns.begin * gemm.x.horizontal,
                                    {columns.size(), gemm.x.horizontal}, w_sums, of_vectors, checksums,
                                    columns.size());
  }
  if (gemm.x.horizontal == 1 && is_plain) {
    for (Index vector = 0; vector < vectors; ++vector)
      ABFT_DISPATCH(combine_rows)(gemm.x.data + columns.begin, {shape.k(), gemm.x.channel}, columns.size(),
                                  w_sums + vector * shape.k(), checksums + vector * columns.size());
    return;
  }
  if (vectors <= kFewVectors && gemm.x.channel == 1 && shape.channels % 16 == 0 &&
      across == Axis::of(across.size, 3, 1, 1)) {
    for (Index vector = 0; vector < vectors; ++vector)
      ABFT_DISPATCH(dot_columns)(gemm, columns, w_sums + vector * shape.k(),
                                 checksums + vector * columns.size());
    return;
  }
  dot_gathered(columns, w_sums, of_vectors, checksums, [&](int column, float* to) {
    for_each_tap(gemm, column, [&](int tap, const float* pixel) {
      gather(pixel, {shape.channels, gemm.x.channel}, to + Index{tap} * shape.channels);
    });
  });
}

}  // namespace abft::simd
#endif
