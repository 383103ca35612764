// Faults and checksums read W row by row, and oneDNN is fast only on a packed copy, which a language model
// has no room for. So here X, which is small, gets packed: a panel holds a few vectors of tokens for each
// input channel. Each weight is then read where it lies, and broadcast against a panel.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/linear_in_place.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace abft::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> kFloats;
using Floats = hn::Vec<hn::CappedTag<float, 16>>;

constexpr Index kLanes = hn::MaxLanes(kFloats);
constexpr Index kVectors = kLanes < 4 ? 4 : 3;
constexpr Index kPanel = kVectors * kLanes;           // Tokens.
constexpr Index kRowsTogether = kLanes < 16 ? 4 : 8;  // Their sums with one panel stay in registers.
constexpr Index kRowsInBand = 96;                     // Their sums with all panels stay in the cache.
constexpr Index kMostTokens = 256;                    // In one trip through W.
constexpr Index kValuesInCache = 49152;               // Of X, while a band goes by.
constexpr Index kLine = 16;

using Rows = std::array<const float*, kRowsTogether>;

// `sums` has a row of kPanel for each row of W.
template <int Vectors>
HWY_INLINE void add_products(const Rows& w, const float* panel, Index channels, float* sums) {
  std::array<Floats, kRowsTogether * Vectors> held;
#pragma GCC unroll 24
  for (Index sum = 0; sum < kRowsTogether * Vectors; ++sum)
    held[sum] = hn::Load(kFloats, sums + sum / Vectors * kPanel + sum % Vectors * kLanes);
  // Unrolled, this loop makes the compiler spill a sum.
#pragma GCC unroll 1
  for (Index channel = 0; channel < channels; ++channel, panel += kPanel) {
    std::array<Floats, Vectors> tokens;
#pragma GCC unroll 4
    for (Index vector = 0; vector < Vectors; ++vector)
      tokens[vector] = hn::Load(kFloats, panel + vector * kLanes);
#pragma GCC unroll 24
    for (Index sum = 0; sum < kRowsTogether * Vectors; ++sum)
      held[sum] = hn::MulAdd(hn::Set(kFloats, w[sum / Vectors][channel]), tokens[sum % Vectors], held[sum]);
  }
#pragma GCC unroll 24
  for (Index sum = 0; sum < kRowsTogether * Vectors; ++sum)
    hn::Store(held[sum], kFloats, sums + sum / Vectors * kPanel + sum % Vectors * kLanes);
}

// to[row][column] = from[column][row], for four of each.
HWY_INLINE void transpose_four(const std::array<const float*, 4>& from, const std::array<float*, 4>& to) {
  for (Index row = 0; row < 4 && kLanes < 4; ++row) {
    for (Index column = 0; column < 4; ++column) to[row][column] = from[column][row];
  }
#if HWY_TARGET != HWY_SCALAR
  constexpr hn::FixedTag<float, 4> kFour;
  std::array<hn::Vec<hn::FixedTag<float, 4>>, 4> lines;
#pragma GCC unroll 4
  for (Index line = 0; line < 4; ++line) lines[line] = hn::LoadU(kFour, from[line]);
#pragma GCC unroll 2
  for (int round = 0; round < 2; ++round) {
    lines = {hn::InterleaveLower(kFour, lines[0], lines[2]), hn::InterleaveUpper(kFour, lines[0], lines[2]),
             hn::InterleaveLower(kFour, lines[1], lines[3]), hn::InterleaveUpper(kFour, lines[1], lines[3])};
  }
#pragma GCC unroll 4
  for (Index line = 0; line < 4; ++line) hn::StoreU(lines[line], kFour, to[line]);
#endif
}

// The rows of four tokens from `first` on. Past the end, the last token stands in.
template <class Value>
HWY_INLINE std::array<Value*, 4> four_rows(Value* matrix, Index width, std::span<const Index> tokens,
                                           Index first) {
  const auto row = [&](Index place) {
    return matrix + tokens[std::min(first + place, std::ssize(tokens) - 1)] * width;
  };
  return {row(0), row(1), row(2), row(3)};
}

template <class Value>
HWY_INLINE std::array<Value*, 4> shifted(std::array<Value*, 4> rows, Index by) {
  return {rows[0] + by, rows[1] + by, rows[2] + by, rows[3] + by};
}

template <class Value>
HWY_INLINE std::array<Value*, 4> four_lines_from(Value* line) {
  return {line, line + kPanel, line + 2 * kPanel, line + 3 * kPanel};
}

HWY_FLATTEN void pack_tokens(const float* x, std::span<const Index> tokens, Index k, float* panels) {
  for (Index first = 0; first < std::ssize(tokens); first += kPanel, panels += k * kPanel) {
    for (Index lane = 0; lane < kPanel; lane += 4) {
      const std::array rows = four_rows(x, k, tokens, first + lane);
      Index channel = 0;
      for (; channel + 4 <= k; channel += 4)
        transpose_four(shifted(rows, channel), four_lines_from(panels + channel * kPanel + lane));
      for (Index rest = 4 * channel; rest < 4 * k; ++rest)
        panels[rest / 4 * kPanel + lane + rest % 4] = rows[rest % 4][rest / 4];
    }
  }
}

HWY_FLATTEN void unpack_band(const float* sums, Index rows, std::span<const Index> tokens, Index m,
                             float* y) {
  for (Index first = 0; first < std::ssize(tokens); first += 4) {
    const std::array outputs = four_rows(y, m, tokens, first);
    const float* own = sums + first / kPanel * kRowsInBand * kPanel + first % kPanel;
    Index row = 0;
    for (; row + 4 <= rows; row += 4)
      transpose_four(four_lines_from(own + row * kPanel), shifted(outputs, row));
    for (Index rest = 4 * row; rest < 4 * rows; ++rest)
      outputs[rest % 4][rest / 4] = own[rest / 4 * kPanel + rest % 4];
  }
}

// Leaves the sums of one band of rows as [panel][row][token]. Each sum runs through the channels in order,
// so a token's outputs do not depend on the other tokens.
HWY_FLATTEN void multiply_band(const float* w, Index rows, Index k, const float* panels, Index tokens,
                               float* sums) {
  const Index count = divide_up(tokens, kPanel);
  const Index step = divide_up(k, divide_up(k * count * kPanel, kValuesInCache) * kLine) * kLine;
  std::fill_n(sums, count * kRowsInBand * kPanel, 0.0F);
  for (Index start = 0; start < k; start += step) {
    const Index channels = std::min(step, k - start);
    for (Index row = 0; row < rows; row += kRowsTogether) {
      Rows together;
      for (Index place = 0; place < kRowsTogether; ++place)
        together[place] = w + std::min(row + place, rows - 1) * k + start;
      // With many tokens, the stretches of W are too short for the processor to foresee, so each panel
      // fetches some of the next.
      const float* next = w + (row + kRowsTogether < rows ? (row + kRowsTogether) * k + start
                               : start + step < k         ? start + step
                                                          : rows * k);
      for (Index panel = 0; panel < count; ++panel) {
        for (Index channel = panel * kLine; count > 2 && channel < step; channel += count * kLine) {
#pragma GCC unroll 8
          for (Index place = 0; place < kRowsTogether; ++place)
            __builtin_prefetch(next + place * k + channel, 0, 2);
        }
        const float* of_x = panels + (panel * k + start) * kPanel;
        float* own = sums + (panel * kRowsInBand + row) * kPanel;
        const Index left = tokens - panel * kPanel;
        if (left > 2 * kLanes)
          add_products<kVectors>(together, of_x, channels, own);
        else if (left > kLanes)
          add_products<2>(together, of_x, channels, own);
        else
          add_products<1>(together, of_x, channels, own);
      }
    }
  }
}

void multiply_tokens(const float* w, Index m, Index k, const float* x, std::span<const Index> all, float* y) {
  const Index room = divide_up(std::min(std::ssize(all), kMostTokens), kPanel) * kPanel;
  auto* panels = scratch_of_this_thread<float>(room * (k + kRowsInBand));
  float* sums = panels + room * k;
  for (Index first = 0; first < std::ssize(all); first += kMostTokens) {
    const auto tokens = all.subspan(first, std::min(kMostTokens, std::ssize(all) - first));
    pack_tokens(x, tokens, k, panels);
    for (Index band = 0; band < m; band += kRowsInBand) {
      const Index rows = std::min(kRowsInBand, m - band);
      multiply_band(w + band * k, rows, k, panels, std::ssize(tokens), sums);
      unpack_band(sums, rows, tokens, m, y + band);
    }
  }
}

}  // namespace abft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft {
namespace {

HWY_EXPORT(multiply_tokens);

class LinearInPlace final : public Convolution {
 public:
  LinearInPlace(const GemmShape& shape, const float* w) : m_(shape.m), k_(shape.k()), w_(w) {}

  void run(std::span<const float> x, float* y, Idle idle) const override {
    const auto all = static_cast<int>(std::ssize(x) / k_);
    std::vector<Index> tokens;
    for (int token = 0; token < all; ++token) {
      if (idle.has(token, all)) continue;
      // An error that got through turns the later tokens into NaN, and those need no arithmetic.
      if (std::isnan(x[token * k_]))
        std::fill_n(y + token * m_, m_, NAN);
      else
        tokens.push_back(token);
    }
    ABFT_DISPATCH(multiply_tokens)(w_, m_, k_, x.data(), tokens, y);
  }

 private:
  Index m_;
  Index k_;
  const float* w_;
};

}  // namespace

std::unique_ptr<Convolution> make_linear_in_place(const GemmShape& shape, const float* w) {
  return std::make_unique<LinearInPlace>(shape, w);
}

}  // namespace abft
#endif
