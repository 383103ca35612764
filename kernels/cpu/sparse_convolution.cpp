// After a ReLU half of X or more is zero, and those products are left out. A block of W, 64 channels by 64
// outputs, stays in the first cache while the pixels go by. For each channel that is not zero, a pixel adds
// that channel's row of the block to 64 sums in registers. Each sum runs through K in order, so it does not
// depend on any other pixel.
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/huge_pages.h"
#include "kernels/cpu/scratch.h"
#include "kernels/cpu/sparse_step.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sparse_convolution.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace abft::sparse::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 8> kFloats;
using Floats = hn::Vec<hn::CappedTag<float, 8>>;
constexpr Index kLanes = hn::MaxLanes(kFloats);
constexpr Index kLine = 16;

// NaN counts as used.
void find_used(const float* pixel, Index channels, Channels* used, Index step) {
  for (Index first = 0; first < channels; first += kSide, used += step) {
    const Index count = std::min(kSide, channels - first);
    Channels found = 0;
#pragma GCC unroll 8
    for (Index channel = 0; channel < count; channel += kLanes) {
      std::array<std::uint8_t, 8> bits{};
      const Floats values = hn::LoadU(kFloats, pixel + first + channel);
      hn::StoreMaskBits(kFloats, hn::Not(hn::Eq(values, hn::Zero(kFloats))), bits.data());
      found |= Channels{bits[0]} << channel;
    }
    *used = found;
  }
}

void add_block(Step step) {
  const Index pixels = std::ssize(step.sources);
  Channels to_fetch = step.used_next;
  const Index rows_each = divide_up(Index{std::popcount(to_fetch)}, pixels);
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    for (Index row = 0; row < rows_each && to_fetch != 0; ++row, to_fetch &= to_fetch - 1) {
      const float* next = step.weights + (kSide + std::countr_zero(to_fetch)) * kSide;
#pragma GCC unroll 4
      for (Index line = 0; line < kSide; line += kLine) __builtin_prefetch(next + line, 0, 2);
    }

    const int source = step.sources[pixel];
    Channels used = source < 0 ? 0 : step.used[source];
    if (used == 0 && !step.is_first && !step.results) continue;
    float* own = step.sums + pixel * kSide;
    std::array<Floats, kSide / kLanes> sums;
#pragma GCC unroll 16
    for (Index at = 0; at < kSide; at += kLanes)
      sums[at / kLanes] = step.is_first ? hn::Zero(kFloats) : hn::Load(kFloats, own + at);
    for (const float* x = step.x + std::max(source, 0) * step.x_step; used != 0; used &= used - 1) {
      const Index channel = std::countr_zero(used);
      const Floats input = hn::Set(kFloats, x[channel]);
      const float* row = step.weights + channel * kSide;
#pragma GCC unroll 16
      for (Index at = 0; at < kSide; at += kLanes)
        sums[at / kLanes] = hn::MulAdd(input, hn::Load(kFloats, row + at), sums[at / kLanes]);
    }
    float* to = step.results ? step.results[pixel] + step.offset : own;
#pragma GCC unroll 16
    for (Index at = 0; at < kSide; at += kLanes) hn::StoreU(sums[at / kLanes], kFloats, to + at);
  }
}

}  // namespace abft::sparse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft {
namespace sparse {
namespace {

HWY_EXPORT(find_used);
HWY_EXPORT(add_block);

constexpr Index kMostPixels = 256;  // In one trip through W.

class SparseConvolution final : public Convolution {
 public:
  SparseConvolution(const Form& form, const float* w)
      : shape_(form.shape),
        samples_(form.samples),
        blocks_(divide_up(Index{shape_.channels}, kSide)),
        inputs_(Index{samples_} * shape_.vertical.size * shape_.horizontal.size) {
    // One more block lets the last step look ahead like the others.
    const Index values = (Index{shape_.m} * shape_.taps() * blocks_ + kSide) * kSide;
    weights_ = hwy::AllocateAligned<float>(values);
    if (!weights_) throw std::bad_alloc();
    prefer_huge_pages(weights_.get(), sizeof(float) * values);
    float* block = weights_.get();
    for (Index first = 0; first < shape_.m; first += kSide) {
      for (Index step = 0; step < shape_.taps() * blocks_; ++step, block += kSide * kSide) {
        const Index start = step % blocks_ * kSide;
        const float* from = w + first * shape_.k() + step / blocks_ * shape_.channels + start;
        for (Index output = 0; output < kSide; ++output) {
          for (Index channel = 0; channel < std::min(kSide, shape_.channels - start); ++channel)
            block[channel * kSide + output] = from[output * shape_.k() + channel];
        }
      }
    }
  }

  void run(std::span<const float> x, float* y, Idle idle) const override {
    Chunk chunk{x.data(), scratch_of_this_thread<Channels>(blocks_ * inputs_), std::vector<bool>(inputs_),
                std::vector<int>(shape_.taps() * kMostPixels)};
    chunk.used_by_any.resize(blocks_);
    Index busy = 0;
    for (int sample = 0; sample < samples_; ++sample) busy += idle.has(sample, samples_) ? 0 : shape_.n();
    if (busy == 0) return;
    const Index each = divide_up(busy, divide_up(busy, kMostPixels));
    for (int sample = 0; sample < samples_; ++sample) {
      for (int pixel = 0; !idle.has(sample, samples_) && pixel < shape_.n(); ++pixel) {
        add_pixel(chunk, sample, pixel, y + (Index{sample} * shape_.n() + pixel) * shape_.m);
        if (std::ssize(chunk.results) == each) multiply(chunk);
      }
    }
    if (!chunk.results.empty()) multiply(chunk);
  }

 private:
  // Output pixels that wait for a trip through W.
  struct Chunk {
    const float* x;
    Channels* used;  // [block][input pixel]
    std::vector<bool> is_scanned;
    std::vector<int> sources;  // [tap][kMostPixels]
    std::vector<float*> results;
    std::vector<Channels> used_by_any;  // By block, of the pixels so far.
  };

  void add_pixel(Chunk& chunk, int sample, int pixel, float* result) const {
    const Axis& down = shape_.vertical;
    const Axis& across = shape_.horizontal;
    const int row = pixel / across.outputs;
    Index place = std::ssize(chunk.results);
    for (int i = 0; i < down.kernel; ++i) {
      for (int j = 0; j < across.kernel; ++j, place += kMostPixels) {
        const int v = down.input_at(row, i);
        const int h = across.input_at(pixel - row * across.outputs, j);
        const int source =
            down.contains(v) && across.contains(h) ? (sample * down.size + v) * across.size + h : -1;
        chunk.sources[place] = source;
        if (source < 0) continue;
        const float* values = chunk.x + Index{source} * shape_.channels;
        // An error that got through spreads as NaN, which needs no arithmetic.
        if (std::isnan(*values)) return void(std::fill_n(result, shape_.m, *values));
        if (chunk.is_scanned[source]) continue;
        chunk.is_scanned[source] = true;
        ABFT_DISPATCH(find_used)(values, shape_.channels, chunk.used + source, inputs_);
        for (Index block = 0; block < blocks_; ++block)
          chunk.used_by_any[block] |= chunk.used[block * inputs_ + source];
      }
    }
    chunk.results.push_back(result);
  }

  void multiply(Chunk& chunk) const {
    const Index steps = shape_.taps() * blocks_;
    auto* sums = scratch_of_this_thread<float>(kMostPixels * kSide);
    const float* weights = weights_.get();
    for (Index first = 0; first < shape_.m; first += kSide) {
      for (Index step = 0; step < steps; ++step, weights += kSide * kSide) {
        const Index block = step % blocks_;
        ABFT_DISPATCH(add_block)
        ({weights,
          chunk.used_by_any[(block + 1) % blocks_],
          chunk.x + block * kSide,
          shape_.channels,
          chunk.used + block * inputs_,
          {&chunk.sources[step / blocks_ * kMostPixels], chunk.results.size()},
          sums,
          step == 0,
          step + 1 == steps ? chunk.results.data() : nullptr,
          first});
      }
    }
    chunk.results.clear();
  }

  GemmShape shape_;
  int samples_;
  Index blocks_;                                // Of channels.
  Index inputs_;                                // Pixels, in all samples.
  hwy::AlignedFreeUniquePtr<float[]> weights_;  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace
}  // namespace sparse

bool suits_sparse_convolution(const Convolution::Form& form, const float* w) {
  const GemmShape& shape = form.shape;
  // With wider vectors, 64 outputs are too few sums to keep the multipliers busy. The best target's bit is
  // the lowest.
  const std::int64_t targets = hwy::SupportedTargets();
  return (targets & -targets) == HWY_AVX2 && shape.gemms == 1 && shape.m % sparse::kSide == 0 &&
         shape.channels % 8 == 0 && shape.channels >= sparse::kSide &&
         std::all_of(w, w + Index{shape.m} * shape.k(), [](float value) { return std::isfinite(value); });
}

std::unique_ptr<Convolution> make_sparse_convolution(const Convolution::Form& form, const float* w) {
  return std::make_unique<sparse::SparseConvolution>(form, w);
}

}  // namespace abft
#endif
