#include "engine/model/preprocess.h"

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/resize.h"

namespace abft {
namespace {

constexpr std::int64_t kMostResizedValues = std::int64_t{1} << 28;

at::Tensor as_tensor(const Image& image) {
  const ImageSize& size = image.size;
  return std::visit(
      [&]<class T>(const std::vector<T>& pixels) {
        const auto type = c10::CppTypeToScalarType<T>::value;
        auto* data = const_cast<T*>(pixels.data());  // Only read.
        if (image.planar) return at::from_blob(data, {1, size.channels, size.height, size.width}, type);
        return at::from_blob(data, {1, size.height, size.width, size.channels}, type).permute({0, 3, 1, 2});
      },
      image.pixels);
}

std::array<std::int64_t, 2> resized_size(const ImageSize& from, const Preprocessing& steps) {
  if (steps.resizing == Resizing::none) return {from.height, from.width};
  const auto side = [&](int stated, int input) {
    return stated > 0 ? stated : static_cast<std::int64_t>(input / steps.crop.value_or(1));
  };
  const std::int64_t height = side(steps.resized[0], steps.size.height);
  const std::int64_t width = side(steps.resized[1], steps.size.width);
  if (steps.resizing == Resizing::squash) return {height, width};
  if (height != width) {
    // timm rounds for an oblong input, where torchvision's rule for a square one truncates.
    const double ratio =
        std::min(from.height / static_cast<double>(height), from.width / static_cast<double>(width));
    return {std::llrint(from.height / ratio), std::llrint(from.width / ratio)};
  }
  if (height * from.width >= width * from.height) return {height, height * from.width / from.height};
  return {width * from.height / from.width, width};
}

ResizedAxis centre_of(std::int64_t whole, std::int64_t length, bool rounds_down) {
  const std::int64_t excess = std::max<std::int64_t>(whole - length, 0);
  return {whole, rounds_down ? excess / 2 : std::llrint(static_cast<double>(excess) / 2), whole - excess};
}

at::Tensor centre_crop(const at::Tensor& pixels, int axis, std::int64_t length, bool rounds_down) {
  const std::int64_t excess = pixels.size(axis) - length;
  if (excess >= 0)
    return pixels.narrow(axis, centre_of(pixels.size(axis), length, rounds_down).first, length);
  std::array<std::int64_t, 4> padding{};
  const int side = axis == 3 ? 0 : 2;
  padding.at(side) = -excess / 2;
  padding.at(side + 1) = (1 - excess) / 2;
  return at::constant_pad_nd(pixels, padding);
}

at::Tensor fitted(const Image& image, const Preprocessing& steps) {
  at::Tensor pixels = as_tensor(image);
  if (image.size == steps.size && (steps.whole_at_input_size || image.range == PixelRange::normalised))
    return pixels;
  const auto size = resized_size(image.size, steps);
  if (size[0] * size[1] * image.size.channels > kMostResizedValues) {
    throw InputError("has an image of " + size_text(image.size.list()) +
                     ", too narrow to resize. Remove or crop it.");
  }
  const bool is_resized = size[0] != image.size.height || size[1] != image.size.width;
  if (is_resized && !pixels.is_floating_point() && !steps.follows_transformers) {
    pixels = as_tensor(resized(image, centre_of(size[0], steps.size.height, false),
                               centre_of(size[1], steps.size.width, false), steps.bicubic))
                 .clone();
  } else if (is_resized) {
    pixels = steps.bicubic ? at::_upsample_bicubic2d_aa(pixels, size, false)
                           : at::_upsample_bilinear2d_aa(pixels, size, false);
  }
  return centre_crop(centre_crop(pixels, 2, steps.size.height, steps.follows_transformers), 3,
                     steps.size.width, steps.follows_transformers);
}

template <class T>
void normalise(const at::Tensor& pixels, PixelRange range, const Preprocessing& steps,
               const at::Tensor& into) {
  const auto from = pixels.accessor<T, 4>()[0];
  auto to = into.accessor<float, 3>();
  // A processor that does not rescale takes floats from 0 to 1 as they are.
  const bool scaled = range == PixelRange::to_1 && steps.white != 1;
  const float top = range == PixelRange::to_255 ? steps.white : scaled ? steps.white / 255 : 1;
  for (int channel = 0; channel < steps.size.channels; ++channel) {
    const float mean = range == PixelRange::normalised ? 0 : steps.mean[channel];
    const float deviation = range == PixelRange::normalised ? 1 : steps.deviation[channel];
    for (int y = 0; y < steps.size.height; ++y) {
      const auto source = from[channel][y];
      auto target = to[channel][y];
      for (int x = 0; x < steps.size.width; ++x)
        target[x] = (static_cast<float>(source[x]) / top - mean) / deviation;
    }
  }
}

}  // namespace

void preprocess(const Image& image, const Preprocessing& steps, const at::Tensor& into) {
  const at::Tensor pixels = fitted(image, steps);
  (pixels.is_floating_point() ? normalise<float> : normalise<std::uint8_t>)(pixels, image.range, steps, into);
}

}  // namespace abft
