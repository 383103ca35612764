// A 2×2 tile of outputs takes 16 products for each pair of channels in place of 36. Of Winograd's forms only
// this one reads no input beyond an output's own patch, so a huge faulty value spreads no further than it
// does in the direct form.
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "kernels/cpu/convolution.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/huge_pages.h"
#include "kernels/cpu/scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/winograd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace abft::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Channels come in multiples of 16, so no loop has a remainder.
constexpr hn::CappedTag<float, 16> kFloats;
using Floats = hn::Vec<hn::CappedTag<float, 16>>;

constexpr Index kRowsTogether = 12;

// From a 4×4 patch of pixels to 16 planes, `plane` apart. In a plane, 16 channels of 12 tiles lie together.
HWY_FLATTEN void spread_patch(const float* sample, const int* offsets, const float* padding, int channels,
                              float* to, Index plane) {
  const auto pixel = [&](Index place) { return offsets[place] < 0 ? padding : sample + offsets[place]; };
  for (int channel = 0; channel < channels; channel += static_cast<int>(hn::Lanes(kFloats))) {
    std::array<Floats, 16> patch;
#pragma GCC unroll 16
    for (Index place = 0; place < 16; ++place) patch[place] = hn::LoadU(kFloats, pixel(place) + channel);
    const auto spread = [&](Index first, Index step) HWY_ATTR {
      const Floats left = patch[first + step];
      const Floats right = patch[first + 2 * step];
      patch[first] = hn::Sub(patch[first], right);
      patch[first + step] = hn::Add(left, right);
      patch[first + 2 * step] = hn::Sub(right, left);
      patch[first + 3 * step] = hn::Sub(left, patch[first + 3 * step]);
    };
#pragma GCC unroll 4
    for (Index column = 0; column < 4; ++column) spread(column, 4);
#pragma GCC unroll 4
    for (Index row = 0; row < 4; ++row) spread(4 * row, 1);
    float* planes = to + Index{channel} / 16 * 16 * kRowsTogether + channel % 16;
#pragma GCC unroll 16
    for (Index place = 0; place < 16; ++place) hn::Store(patch[place], kFloats, planes + place * plane);
  }
}

// The weights that are fetched meanwhile, so many for each channel. Those of a wide layer come from memory.
struct Upcoming {
  const float* weights;
  Index step;
};

// Rows × Vectors sums stay in registers. The weights of 16 outputs lie together, channel by channel.
template <int Rows, int Vectors>
HWY_INLINE void multiply_block(const float* x, const float* w, Index channels, float* y, Index outputs,
                               Upcoming next) {
  constexpr Index kLanes = hn::MaxLanes(kFloats);
  std::array<std::array<Floats, Vectors>, Rows> sums;
#pragma GCC unroll 32
  for (int sum = 0; sum < Rows * Vectors; ++sum) sums[sum / Vectors][sum % Vectors] = hn::Zero(kFloats);
  for (Index step = 0; step < channels; step += 16, x += 16 * kRowsTogether, w += 256) {
#pragma GCC unroll 4
    for (Index channel = 0; channel < 16; ++channel) {
      __builtin_prefetch(next.weights, 0, 2);
      next.weights += next.step;
      std::array<Floats, Vectors> weights;
#pragma GCC unroll 4
      for (int vector = 0; vector < Vectors; ++vector)
        weights[vector] =
            hn::Load(kFloats, w + (vector * kLanes / 16 * channels + channel) * 16 + vector * kLanes % 16);
#pragma GCC unroll 16
      for (int row = 0; row < Rows; ++row) {
        const Floats input = hn::Set(kFloats, x[Index{row} * 16 + channel]);
#pragma GCC unroll 4
        for (int vector = 0; vector < Vectors; ++vector)
          sums[row][vector] = hn::MulAdd(input, weights[vector], sums[row][vector]);
      }
    }
  }
#pragma GCC unroll 32
  for (int sum = 0; sum < Rows * Vectors; ++sum)
    hn::Store(sums[sum / Vectors][sum % Vectors], kFloats,
              y + sum / Vectors * outputs + sum % Vectors * kLanes);
}

template <int Rows, int Vectors>
HWY_INLINE void multiply_in_blocks(const float* x, const float* w, Index channels, float* y, Index outputs,
                                   Index tiles) {
  constexpr Index kWidth = Vectors * Index{hn::MaxLanes(kFloats)};
  const Index step = divide_up(kWidth, divide_up(tiles, Index{Rows}));
  for (Index output = 0; output < outputs; output += kWidth) {
    const float* own = w + output / 16 * 16 * channels + output % 16;
    for (Index tile = 0; tile < tiles; tile += Rows) {
      multiply_block<Rows, Vectors>(
          x + tile / kRowsTogether * kRowsTogether * channels + tile % kRowsTogether * 16, own, channels,
          y + tile * outputs + output, outputs, {own + (kWidth + tile / Rows * step) * channels, step});
    }
  }
}

// One plane's products. The library's GEMM is no use here: these are too small to pay for its calls.
void multiply_plane(const float* x, const float* w, Index channels, float* y, Index outputs, Index tiles) {
  if constexpr (hn::MaxLanes(kFloats) < 16) {
    multiply_in_blocks<6, 2>(x, w, channels, y, outputs, tiles);
  } else if (outputs % 64 == 0) {
    multiply_in_blocks<6, 4>(x, w, channels, y, outputs, tiles);
  } else if (outputs % 32 == 0) {
    multiply_in_blocks<12, 2>(x, w, channels, y, outputs, tiles);
  } else {
    multiply_in_blocks<12, 1>(x, w, channels, y, outputs, tiles);
  }
}

// From 16 planes of products to a 2×2 tile of pixels.
HWY_FLATTEN void gather_tile(const float* from, Index plane, int channels, float* sample,
                             const int* offsets) {
  for (int channel = 0; channel < channels; channel += static_cast<int>(hn::Lanes(kFloats))) {
    const auto fold = [](auto at, Index output) HWY_ATTR {
      return output == 0 ? hn::Add(hn::Add(at(0), at(1)), at(2)) : hn::Sub(hn::Sub(at(1), at(2)), at(3));
    };
    const auto output = [&](Index v, Index h) HWY_ATTR {
      const auto of_row = [&](Index row) HWY_ATTR {
        return fold([&](Index column)
                        HWY_ATTR { return hn::LoadU(kFloats, from + (4 * row + column) * plane + channel); },
                    h);
      };
      return fold(of_row, v);
    };
    const auto store = [&](int pixel, Floats value) HWY_ATTR {
      if (offsets[pixel] >= 0) hn::StoreU(value, kFloats, sample + offsets[pixel] + channel);
    };
    const Floats top_left = output(0, 0);
    const Floats top_right = output(0, 1);
    const Floats bottom_left = output(1, 0);
    store(3, output(1, 1));
    store(2, bottom_left);
    store(1, top_right);
    store(0, top_left);
  }
}

}  // namespace abft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace abft {

HWY_EXPORT(spread_patch);
HWY_EXPORT(multiply_plane);
HWY_EXPORT(gather_tile);

namespace {

constexpr int kPlanes = 16;
constexpr int kChannelStep = 16;
constexpr int kMostSteps = 11;  // Of kTileStep tiles, in one chunk.
constexpr Index kTileStep = HWY_NAMESPACE::kRowsTogether;

int tiles_along(const Axis& axis) { return divide_up(axis.outputs, 2); }
int tiles_in_sample(const GemmShape& shape) {
  return tiles_along(shape.vertical) * tiles_along(shape.horizontal);
}

// Where a tile's 4×4 inputs or 2×2 outputs lie in their sample, or −1 for those beyond it.
template <int Side>
std::array<int, std::size_t{Side} * Side> offsets_of(const GemmShape& shape, int tile) {
  constexpr bool kInput = Side == 4;
  const Axis& down = shape.vertical;
  const Axis& across = shape.horizontal;
  const int height = kInput ? down.size : down.outputs;
  const int width = kInput ? across.size : across.outputs;
  std::array<int, std::size_t{Side} * Side> offsets{};
  for (int place = 0; int& offset : offsets) {
    const int v = tile / tiles_along(across) * 2 - (kInput ? down.padding : 0) + place / Side;
    const int h = tile % tiles_along(across) * 2 - (kInput ? across.padding : 0) + place++ % Side;
    offset = v >= 0 && v < height && h >= 0 && h < width
                 ? (v * width + h) * (kInput ? shape.channels : shape.m)
                 : -1;
  }
  return offsets;
}

class WinogradConvolution final : public Convolution {
 public:
  WinogradConvolution(const Form& form, const float* w)
      : shape_(form.shape),
        samples_(form.samples),
        // Few enough for the cache, yet worth a trip through the weights.
        chunk_(kTileStep * std::clamp(shape_.channels * shape_.m / 1024, 1, kMostSteps)),
        weights_(hwy::AllocateAligned<float>(Index{kPlanes} * shape_.m * shape_.channels)),
        padding_(shape_.channels) {
    if (!weights_) throw std::bad_alloc();
    prefer_huge_pages(weights_.get(), sizeof(float) * kPlanes * shape_.m * shape_.channels);
    for (int tile = 0; tile < tiles_in_sample(shape_); ++tile)
      tiles_.push_back({offsets_of<4>(shape_, tile), offsets_of<2>(shape_, tile)});
    const Index channels = shape_.channels;
    constexpr std::array<std::array<double, 3>, 4> kMix{
        {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}};
    std::vector<double> sums(channels);
    for (Index row = 0; row < shape_.m; ++row) {
      for (Index plane = 0; plane < kPlanes; ++plane) {
        std::ranges::fill(sums, 0);
        for (int tap = 0; tap < shape_.taps(); ++tap) {
          const double share = kMix.at(plane / 4).at(tap / 3) * kMix.at(plane % 4).at(tap % 3);
          const float* weights = w + (row * shape_.taps() + tap) * channels;
          for (Index channel = 0; share != 0 && channel < channels; ++channel)
            sums[channel] += share * weights[channel];
        }
        float* packed = &weights_[(plane * shape_.m + row / 16 * 16) * channels + row % 16];
        for (Index channel = 0; channel < channels; ++channel)
          packed[16 * channel] = static_cast<float>(sums[channel]);
      }
    }
  }

  void run(std::span<const float> x, float* y, Idle idle) const override {
    std::array<Job, kTileStep * kMostSteps> jobs;
    Index waiting = 0;
    const auto x_sample = static_cast<Index>(shape_.input_values());
    const Index y_sample = Index{shape_.m} * shape_.n();
    for (int sample = 0; sample < samples_; ++sample) {
      for (const Tile& tile : idle.has(sample, samples_) ? std::span<const Tile>() : tiles_) {
        jobs[waiting] = {&tile, &x[sample * x_sample], y + sample * y_sample};
        if (passes_on_nan(jobs[waiting])) continue;
        ++waiting;
        if (waiting == chunk_) run_chunk(std::span(jobs).first(std::exchange(waiting, 0)));
      }
    }
    if (waiting > 0) run_chunk(std::span(jobs).first(waiting));
  }

 private:
  struct Tile {
    std::array<int, 16> inputs;
    std::array<int, 4> outputs;
  };
  struct Job {
    const Tile* tile;
    const float* x;
    float* y;
  };

  // An error that got through spreads as NaN. All of a tile's outputs read the pixels in its middle, and
  // then need no arithmetic.
  bool passes_on_nan(const Job& job) const {
    constexpr int kMiddle = 5;
    const int middle = job.tile->inputs[kMiddle];
    if (middle < 0 || !std::isnan(job.x[middle])) return false;
    for (const int output : job.tile->outputs) {
      if (output >= 0) std::fill_n(job.y + output, shape_.m, job.x[middle]);
    }
    return true;
  }

  void run_chunk(std::span<const Job> jobs) const {
    // The odd step keeps the planes out of each other's cache sets.
    const Index channels = shape_.channels;
    const Index x_plane = chunk_ * channels + kChannelStep;
    const Index y_plane = chunk_ * shape_.m + kChannelStep;
    auto* spread = scratch_of_this_thread<float>(kPlanes * (x_plane + y_plane));
    float* multiplied = spread + kPlanes * x_plane;

    const Index count = std::ssize(jobs);
    const auto spread_one = ABFT_DISPATCH(spread_patch);
    const auto multiply_one = ABFT_DISPATCH(multiply_plane);
    const auto gather_one = ABFT_DISPATCH(gather_tile);
    for (Index first = 0; first < count; first += kTileStep) {
      // The last tile fills up the last block.
      for (Index tile = 0; tile < kTileStep; ++tile) {
        const Job& job = jobs[std::min(first + tile, count - 1)];
        spread_one(job.x, job.tile->inputs.data(), padding_.data(), shape_.channels,
                   spread + first * channels + tile * 16, x_plane);
      }
    }
    for (Index plane = 0; plane < kPlanes; ++plane) {
      multiply_one(spread + plane * x_plane, &weights_[plane * shape_.m * channels], channels,
                   multiplied + plane * y_plane, shape_.m, count);
    }
    for (const float* products = multiplied; const Job& job : jobs) {
      gather_one(products, y_plane, shape_.m, job.y, job.tile->outputs.data());
      products += shape_.m;
    }
  }

  GemmShape shape_;
  int samples_;
  Index chunk_;
  hwy::AlignedFreeUniquePtr<float[]> weights_;  // NOLINT(modernize-avoid-c-arrays)
  std::vector<float> padding_;
  std::vector<Tile> tiles_;
};

}  // namespace

bool winograd_is_faster(const Convolution::Form& form) {
  const GemmShape& shape = form.shape;
  const auto fits = [](const Axis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  const auto is_wide = [](int channels) { return channels % kChannelStep == 0; };
  return fits(shape.vertical) && fits(shape.horizontal) && shape.gemms == 1 && is_wide(shape.channels) &&
         is_wide(shape.m) && form.samples * tiles_in_sample(shape) >= 16;
}

std::unique_ptr<Convolution> make_winograd_convolution(const Convolution::Form& form, const float* w) {
  return std::make_unique<WinogradConvolution>(form, w);
}

}  // namespace abft
#endif
