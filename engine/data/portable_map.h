#pragma once

#include <string_view>

#include "engine/data/image.h"

// Decodes PBM, PGM and PPM. libvips would fill a text one that is cut short with black, at any size.
namespace abft {

bool is_portable_map(std::string_view head);

// As RGB.
Image decode_portable_map(std::string_view bytes);

}  // namespace abft
