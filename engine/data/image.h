#pragma once

#include <cstdint>
#include <variant>
#include <vector>

// Holds one decoded image, before any preprocessing.
namespace abft {

struct ImageSize {
  int channels = 0;
  int height = 0;
  int width = 0;

  std::int64_t values() const { return std::int64_t{channels} * height * width; }
  std::vector<std::int64_t> list() const { return {channels, height, width}; }
  bool operator==(const ImageSize&) const = default;
};

enum class PixelRange : std::uint8_t { to_255, to_1, normalised };

struct Image {
  ImageSize size;
  bool planar = false;  // Channel by channel, rather than pixel by pixel.
  PixelRange range = PixelRange::to_255;
  std::variant<std::vector<std::uint8_t>, std::vector<float>> pixels;
};

}  // namespace abft
