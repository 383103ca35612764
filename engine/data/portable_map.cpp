#include "engine/data/portable_map.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "engine/data/other_images.h"

namespace abft {
namespace {

// Takes the next number off a text that may have comments.
int take_number(std::string_view& text, std::size_t most_digits = 10) {
  while (!text.empty() && (text[0] == '#' || std::isspace(static_cast<unsigned char>(text[0])) != 0))
    text.remove_prefix(text[0] == '#' ? std::min(text.find_first_of("\r\n"), text.size()) : 1);
  if (text.empty()) refuse_damaged_image("it is cut short");
  int number = 0;
  const std::string_view digits = text.substr(0, most_digits);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || number < 0) refuse_damaged_image("it has other text in place of a number");
  text.remove_prefix(end - digits.begin());
  return number;
}

struct MapForm {
  bool is_text, is_bits;
  int bands, white, width;

  // The fewest bytes that a row can take.
  std::size_t row_bytes() const {
    if (is_text) return std::size_t{1} * width * bands;
    return is_bits ? (width + 7) / 8 : std::size_t{white > 255 ? 2U : 1U} * width * bands;
  }
};

// Takes the next row's levels off the rest of the file. A set bit is black.
void take_row(std::string_view& rest, const MapForm& form, std::vector<std::uint16_t>& levels) {
  const auto byte = [&](int at) { return static_cast<unsigned char>(rest[at]); };
  for (int at = 0; at < form.width * form.bands; ++at) {
    const int level = form.is_text       ? take_number(rest, form.is_bits ? 1 : 10)
                      : form.is_bits     ? byte(at / 8) >> (7 - at % 8) & 1
                      : form.white > 255 ? byte(2 * at) << 8 | byte(2 * at + 1)
                                         : byte(at);
    levels[at] = static_cast<std::uint16_t>(form.is_bits ? int{level == 0} : std::min(level, form.white));
  }
  if (!form.is_text) rest.remove_prefix(form.row_bytes());
}

}  // namespace

bool is_portable_map(std::string_view head) {
  const std::size_t size = head.find_first_not_of(" \t\r\n", 2);
  return size > 2 && size < head.size() && head[0] == 'P' && head[1] >= '1' && head[1] <= '6' &&
         (head[size] == '#' || std::isdigit(static_cast<unsigned char>(head[size])) != 0);
}

Image decode_portable_map(std::string_view bytes) {
  const int kind = bytes[1] - '0';
  std::string_view rest = bytes.substr(2);
  MapForm form{.is_text = kind <= 3, .is_bits = kind % 3 == 1, .bands = kind % 3 == 0 ? 3 : 1};
  form.width = take_number(rest);
  const ImageSize size = rgb_size(take_number(rest), form.width);
  form.white = form.is_bits ? 1 : take_number(rest);
  if (size.values() == 0 || form.white < 1 || form.white > 65535)
    refuse_damaged_image("its header is not valid");
  if (rest.size() <= form.row_bytes() * size.height) refuse_damaged_image("it is cut short");
  if (!form.is_text) rest.remove_prefix(1);

  std::vector<std::uint8_t> pixels;
  pixels.reserve(size.values());
  std::vector<std::uint16_t> levels(std::size_t{1} * form.width * form.bands);
  for (int row = 0; row < size.height; ++row) {
    take_row(rest, form, levels);
    const auto line = bytes_of(levels.data(), {3, 1, size.width}, form.bands, form.white);
    pixels.insert(pixels.end(), line.begin(), line.end());
  }
  return {.size = size, .pixels = std::move(pixels)};
}

}  // namespace abft
