#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include "engine/data/image.h"

// Decodes BMP, TIFF and WebP with libvips.
namespace abft {

inline constexpr std::size_t kImageHeadBytes = 18;

bool is_other_image(std::string_view head);

// As RGB, or as inverted CMYK in four channels.
Image decode_other_image(std::string_view bytes);

// These serve all decoders.
[[noreturn]] void refuse_damaged_image(const std::string& cause);
ImageSize rgb_size(std::int64_t height, std::int64_t width);

// From `bands` levels for each pixel, of which `white` is the highest.
template <class Level>
std::vector<std::uint8_t> bytes_of(const Level* levels, ImageSize size, int bands, double white) {
  std::vector<std::uint8_t> pixels(size.values());
  const double factor = 255 / white;
  for (std::size_t pixel = 0; pixel < pixels.size() / size.channels; ++pixel) {
    for (int channel = 0; channel < size.channels; ++channel) {
      const double level = levels[pixel * bands + (bands < 3 ? 0 : channel)] * factor;
      const auto byte = static_cast<std::uint8_t>(std::lrint(std::min(level, 255.0)));
      pixels[pixel * size.channels + channel] = size.channels == 4 ? 255 - byte : byte;
    }
  }
  return pixels;
}

}  // namespace abft
