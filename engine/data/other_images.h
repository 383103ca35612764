#pragma once

#include <string>
#include <string_view>

#include "engine/data/image.h"

// Decodes BMP, TIFF, WebP and the PPM family with libvips.
namespace abft {

inline constexpr std::size_t kImageHeadBytes = 18;

bool is_other_image(std::string_view head);

// As RGB, or as inverted CMYK in four channels.
Image decode_other_image(std::string_view bytes);

// These two serve all decoders.
[[noreturn]] void refuse_damaged_image(const std::string& cause);
ImageSize rgb_size(std::int64_t height, std::int64_t width);

}  // namespace abft
