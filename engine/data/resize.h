#pragma once

#include "engine/data/image.h"

// Resizes 8-bit images to the same bytes as Pillow does, and so as timm and torchvision do. One grey level
// matters little to a network in floating point, but a quantised one carries it to all later layers.
namespace abft {

// `length` is the whole resized axis, of which only `count` pixels from `first` on are computed.
struct ResizedAxis {
  std::int64_t length = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
};

Image resized(const Image& image, ResizedAxis vertical, ResizedAxis horizontal, bool bicubic);

}  // namespace abft
