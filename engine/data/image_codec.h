#pragma once

#include <string_view>

#include "engine/common/files.h"
#include "engine/data/image.h"

// Recognises and decodes image files.
namespace abft {

// These two go by the first bytes.
bool is_image(std::string_view head);
bool holds_image(const Path& file);
bool has_image_extension(const Path& path);

// As grey (1 channel) or RGB (3), converted as Pillow does it: alpha is dropped.
Image decode_image(std::string_view bytes, int channels);

}  // namespace abft
