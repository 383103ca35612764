#pragma once

#include "kernels/common/host_device.h"

// Describes GEMMs where they lie in memory, so that no back end needs a copy.
namespace abft {

// One spatial axis of a convolution.
struct Axis {
  int size = 1;
  int outputs = 1;
  int kernel = 1;
  int stride = 1;
  int padding = 0;
  int dilation = 1;

  static Axis of(int size, int kernel = 1, int stride = 1, int padding = 0, int dilation = 1) {
    const int outputs = (size + 2 * padding - dilation * (kernel - 1) - 1) / stride + 1;
    return {size, outputs, kernel, stride, padding, dilation};
  }
  ABFT_HD int input_at(int output, int tap) const { return output * stride + tap * dilation - padding; }
  ABFT_HD bool contains(int input) const { return input >= 0 && input < size; }
  bool operator==(const Axis&) const = default;
};

// Y[M×N] = W[M×K]·X[K×N], with X read in place from an image. A plain matrix product is a 1×1
// convolution over one row of N pixels, so this shape serves every kind of layer.
struct GemmShape {
  int m = 1;
  int channels = 1;
  Axis vertical;
  Axis horizontal;
  int gemms = 1;             // Per sample.
  bool fixed_weight = true;  // Else W is an activation.
  bool is_typical = false;   // Of a layer whose GEMMs are as long as each sample's text.

  static GemmShape plain(int m, int k, int n, int gemms = 1, bool fixed_weight = true) {
    return {m, k, Axis{}, Axis::of(n), gemms, fixed_weight};
  }
  ABFT_HD int taps() const { return vertical.kernel * horizontal.kernel; }
  ABFT_HD int k() const { return channels * taps(); }
  ABFT_HD int n() const { return vertical.outputs * horizontal.outputs; }
  ABFT_HD Count multiply_adds() const { return Count{1} * m * n() * k(); }
  ABFT_HD Count input_values() const { return Count{1} * channels * vertical.size * horizontal.size; }
  bool operator==(const GemmShape&) const = default;
};

// The fields after `data` are strides, in elements.
struct WeightView {
  const float* data = nullptr;
  Index sample = 0;
  Index gemm = 0;
  Index row = 0;
  Index tap = 0;
  Index channel = 1;
};

struct InputView {
  const float* data = nullptr;
  Index sample = 0;
  Index gemm = 0;
  Index channel = 1;
  Index vertical = 0;
  Index horizontal = 0;
};

struct OutputView {
  float* data = nullptr;
  Index sample = 0;
  Index gemm = 0;
  Index row = 1;
  Index column = 0;
};

struct Gemm {
  GemmShape shape;
  WeightView w;
  InputView x;
  OutputView y;

  ABFT_HD const float* weights(int row, int tap) const { return w.data + row * w.row + tap * w.tap; }
  ABFT_HD float& output(int row, int column) const { return y.data[row * y.row + column * y.column]; }

  // The first channel of the pixel under one tap of a column's patch, or null in the padding.
  ABFT_HD const float* pixel(int tap, int column) const {
    const Axis& across = shape.horizontal;
    const int v = shape.vertical.input_at(column / across.outputs, tap / across.kernel);
    const int h = across.input_at(column % across.outputs, tap % across.kernel);
    if (!shape.vertical.contains(v) || !across.contains(h)) return nullptr;
    return x.data + v * x.vertical + h * x.horizontal;
  }
};

// The GEMMs of one layer for consecutive samples of the data set.
struct GemmBatch {
  Gemm first;
  int samples = 1;
  Index first_sample = 0;

  ABFT_HD Index size() const { return Index{samples} * first.shape.gemms; }
  ABFT_HD Index sample_of(Index index) const { return first_sample + index / first.shape.gemms; }
  ABFT_HD int gemm_of(Index index) const { return static_cast<int>(index % first.shape.gemms); }

  ABFT_HD Gemm operator[](Index index) const {
    const Index sample = index / first.shape.gemms;
    const Index gemm = gemm_of(index);
    Gemm one = first;
    one.w.data += sample * one.w.sample + gemm * one.w.gemm;
    one.x.data += sample * one.x.sample + gemm * one.x.gemm;
    if (one.y.data) one.y.data += sample * one.y.sample + gemm * one.y.gemm;
    return one;
  }
};

// The slots of a batch whose results nobody reads.
struct Idle {
  static constexpr int kMostSlots = 64;

  std::uint64_t bits = 0;
  int batch = 1;

  // For one of `parts` equal parts of the batch, at least one for each slot.
  bool has(int part, int parts) const {
    return bits != 0 && (bits >> (Index{part} * batch / parts) & 1) != 0;
  }
};

struct Span {
  int begin = 0;
  int end = 0;
  ABFT_HD int size() const { return end - begin; }
};

struct Tile {
  Span rows;
  Span columns;
};

// One side of Y cut into blocks, the last one ragged. Block size 0 means no cut.
struct Blocks {
  int extent;
  int size;
  int count;

  ABFT_HD Blocks(int length, int block)
      : extent(length), size(block > 0 ? smaller(block, length) : length), count(divide_up(length, size)) {}
  ABFT_HD Span operator[](int index) const { return {index * size, smaller(extent, (index + 1) * size)}; }
};

struct Tiling {
  Blocks rows;
  Blocks columns;

  ABFT_HD Tiling(const GemmShape& shape, int block) : rows(shape.m, block), columns(shape.n(), block) {}
  ABFT_HD Index count() const { return Index{rows.count} * columns.count; }
};

}  // namespace abft
