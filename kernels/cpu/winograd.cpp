// A 2×2 tile of outputs takes 16 products for each pair of channels in place of 36. Of Winograd's forms only
// this one reads no input beyond an output's own patch, so a huge faulty value spreads no further than it
// does in the direct form.
#include <hwy/aligned_allocator.h>

#include <array>
#include <vector>

#include "kernels/cpu/convolution.h"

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

// From a 4×4 patch of pixels to 16 planes, `plane` apart.
void spread_patch(const float* const* pixels, int channels, float* to, Index plane) {
  for (int channel = 0; channel < channels; channel += static_cast<int>(hn::Lanes(kFloats))) {
    // Row `row` of the result, from the sum or difference of two rows of the patch.
    const auto spread_row = [&](Index row, Index first, Index second, auto combine) HWY_ATTR {
      const auto at = [&](Index column) HWY_ATTR {
        return combine(hn::LoadU(kFloats, pixels[4 * first + column] + channel),
                       hn::LoadU(kFloats, pixels[4 * second + column] + channel));
      };
      float* planes = to + 4 * row * plane + channel;
      const Floats left = at(1);
      const Floats right = at(2);
      hn::StoreU(hn::Sub(at(0), right), kFloats, planes);
      hn::StoreU(hn::Add(left, right), kFloats, planes + plane);
      hn::StoreU(hn::Sub(right, left), kFloats, planes + 2 * plane);
      hn::StoreU(hn::Sub(left, at(3)), kFloats, planes + 3 * plane);
    };
    const auto minus = [](Floats a, Floats b) HWY_ATTR { return hn::Sub(a, b); };
    spread_row(0, 0, 2, minus);
    spread_row(1, 1, 2, [](Floats a, Floats b) HWY_ATTR { return hn::Add(a, b); });
    spread_row(2, 2, 1, minus);
    spread_row(3, 1, 3, minus);
  }
}

// From 16 planes of products to a 2×2 tile of pixels.
void gather_tile(const float* from, Index plane, int channels, float* const* pixels) {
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
    const auto store = [&](int pixel, Floats value)
                           HWY_ATTR { hn::StoreU(value, kFloats, pixels[pixel] + channel); };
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
HWY_EXPORT(gather_tile);

namespace {

constexpr int kPlanes = 16;
constexpr int kChannelStep = 16;
constexpr int kTilesAtATime = 256;  // Few enough for the cache, yet worth a trip through the weights.

int tiles_along(const Axis& axis) { return divide_up(axis.outputs, 2); }
int tiles_of(const Convolution::Form& form) {
  return form.images * tiles_along(form.shape.vertical) * tiles_along(form.shape.horizontal);
}

class WinogradConvolution final : public Convolution {
 public:
  WinogradConvolution(const Form& form, const float* w)
      : shape_(form.shape),
        tiles_(tiles_of(form)),
        chunk_(divide_up(tiles_, divide_up(tiles_, kTilesAtATime))),
        padding_(shape_.channels) {
    const Index channels = shape_.channels;
    constexpr std::array<std::array<double, 3>, 4> kMix{
        {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}};
    std::vector<double> sums(channels);
    std::vector<float> mixed(shape_.m * channels);
    for (int plane = 0; plane < kPlanes; ++plane) {
      for (Index row = 0; row < shape_.m; ++row) {
        std::ranges::fill(sums, 0);
        for (int tap = 0; tap < shape_.taps(); ++tap) {
          const double share = kMix.at(plane / 4).at(tap / 3) * kMix.at(plane % 4).at(tap % 3);
          const float* weights = w + (row * shape_.taps() + tap) * channels;
          for (Index channel = 0; share != 0 && channel < channels; ++channel)
            sums[channel] += share * weights[channel];
        }
        std::ranges::copy(sums, mixed.begin() + row * channels);
      }
      products_.push_back(
          make_direct_convolution({GemmShape::plain(shape_.m, shape_.channels, chunk_)}, mixed.data()));
    }
  }

  void run(const float* x, float* y) const override {
    // The odd step keeps the planes out of each other's cache sets.
    const Index x_plane = Index{chunk_} * shape_.channels + kChannelStep;
    const Index y_plane = Index{chunk_} * shape_.m + kChannelStep;
    const auto scratch = hwy::AllocateAligned<float>(kPlanes * (x_plane + y_plane) + shape_.m);
    float* spread = scratch.get();
    float* multiplied = spread + kPlanes * x_plane;
    float* discarded = multiplied + kPlanes * y_plane;
    for (int next = 0; next < tiles_; next += chunk_) {
      const int first = smaller(next, tiles_ - chunk_);  // The last chunk overlaps the one before.
      for (Index tile = 0; tile < chunk_; ++tile) {
        HWY_DYNAMIC_DISPATCH(spread_patch)(pixels_of<4>(first + tile, x, padding_.data()).data(),
                                           shape_.channels, spread + tile * shape_.channels, x_plane);
      }
      for (int plane = 0; plane < kPlanes; ++plane)
        products_[plane]->run(spread + plane * x_plane, multiplied + plane * y_plane);
      for (Index tile = 0; tile < chunk_; ++tile) {
        HWY_DYNAMIC_DISPATCH(gather_tile)(multiplied + tile * shape_.m, y_plane, shape_.m,
                                          pixels_of<2>(first + tile, y, discarded).data());
      }
    }
  }

 private:
  // A tile's 4×4 inputs or 2×2 outputs, with `outside` for those beyond the image.
  template <std::size_t Side, class T>
  std::array<T*, Side * Side> pixels_of(Index tile, T* data, T* outside) const {
    constexpr bool kInput = Side == 4;
    const Axis& down = shape_.vertical;
    const Axis& across = shape_.horizontal;
    const Index height = kInput ? down.size : down.outputs;
    const Index width = kInput ? across.size : across.outputs;
    const Index image = tile / tiles_along(across) / tiles_along(down);
    const Index top = tile / tiles_along(across) % tiles_along(down) * 2 - (kInput ? down.padding : 0);
    const Index left = tile % tiles_along(across) * 2 - (kInput ? across.padding : 0);
    std::array<T*, Side * Side> pixels{};
    for (Index place = 0; T*& pixel : pixels) {
      const Index v = top + place / Index{Side};
      const Index h = left + place++ % Index{Side};
      const bool inside = v >= 0 && v < height && h >= 0 && h < width;
      pixel = inside ? data + ((image * height + v) * width + h) * (kInput ? shape_.channels : shape_.m)
                     : outside;
    }
    return pixels;
  }

  GemmShape shape_;
  int tiles_;
  int chunk_;
  std::vector<float> padding_;
  std::vector<std::unique_ptr<Convolution>> products_;
};

}  // namespace

bool winograd_is_faster(const Convolution::Form& form) {
  const GemmShape& shape = form.shape;
  const auto fits = [](const Axis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  const auto is_wide = [](int channels) { return channels >= 64 && channels % kChannelStep == 0; };
  return fits(shape.vertical) && fits(shape.horizontal) && shape.gemms == 1 && is_wide(shape.channels) &&
         is_wide(shape.m) && tiles_of(form) >= 16;
}

std::unique_ptr<Convolution> make_winograd_convolution(const Convolution::Form& form, const float* w) {
  return std::make_unique<WinogradConvolution>(form, w);
}

}  // namespace abft
#endif
