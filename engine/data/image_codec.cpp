#include "engine/data/image_codec.h"

#include <spng.h>
#include <turbojpeg.h>

#include <set>

#include "engine/common/error.h"
#include "engine/data/other_images.h"
#include "engine/data/portable_map.h"

namespace abft {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::string_view kJpegMark = "\xff\xd8\xff";
constexpr std::string_view kPngMark = "\x89PNG\r\n\x1a\n";

// The inks come inverted, as JPEG files store them.
Bytes from_cmyk(const Bytes& inks) {
  Bytes rgb;
  rgb.reserve(inks.size());
  for (std::size_t pixel = 0; pixel < inks.size(); pixel += 4) {
    for (int ink = 0; ink < 3; ++ink) rgb.push_back((inks[pixel + ink] * inks[pixel + 3] + 127) / 255);
  }
  return rgb;
}

Image decode_jpeg(std::string_view bytes) {
  const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    const std::string cause = tjGetErrorStr2(decoder.get());
    // Photos often have harmless flaws, such as stray bytes between markers. Lost pixels are not harmless.
    const bool lost_pixels =
        cause.find("remature") != std::string::npos || cause.find("bad ") != std::string::npos;
    if (status != 0 && (tjGetErrorCode(decoder.get()) == TJERR_FATAL || lost_pixels))
      refuse_damaged_image(cause);
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colours = 0;
  check(tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &subsampling, &colours));
  const ImageSize size = rgb_size(height, width);
  if (size.values() == 0) refuse_damaged_image("no pixels");
  const TJPF format = colours == TJCS_CMYK || colours == TJCS_YCCK ? TJPF_CMYK : TJPF_RGB;
  Bytes pixels(size.values() / 3 * tjPixelSize[format]);
  check(tjDecompress2(decoder.get(), data, bytes.size(), pixels.data(), width, 0, height, format, 0));
  return {.size = {tjPixelSize[format], height, width}, .pixels = std::move(pixels)};
}

Image decode_png(std::string_view bytes) {
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> decoder(spng_ctx_new(0), spng_ctx_free);
  const auto check = [](int status) {
    if (status != 0) refuse_damaged_image(spng_strerror(status));
  };
  spng_ihdr header{};
  check(spng_set_png_buffer(decoder.get(), bytes.data(), bytes.size()));
  check(spng_get_ihdr(decoder.get(), &header));
  const ImageSize size = rgb_size(header.height, header.width);
  Bytes pixels(size.values());
  check(spng_decode_image(decoder.get(), pixels.data(), pixels.size(), SPNG_FMT_RGB8, 0));
  return {.size = size, .pixels = std::move(pixels)};
}

// ITU-R 601 luma, in 16-bit fixed point.
Image to_grey(const Image& image) {
  const auto& rgb = std::get<Bytes>(image.pixels);
  Bytes grey;
  for (std::size_t pixel = 0; pixel < rgb.size(); pixel += 3) {
    grey.push_back((rgb[pixel] * 19595 + rgb[pixel + 1] * 38470 + rgb[pixel + 2] * 7471 + 0x8000) >> 16);
  }
  return {.size = {1, image.size.height, image.size.width}, .pixels = std::move(grey)};
}

}  // namespace

bool is_image(std::string_view head) {
  return head.starts_with(kJpegMark) || head.starts_with(kPngMark) || is_portable_map(head) ||
         is_other_image(head);
}

bool holds_image(const Path& file) { return is_image(InputFile(file).head(kImageHeadBytes)); }

bool has_image_extension(const Path& path) {
  static const std::set<std::string> kEndings{".jpg",  ".jpeg", ".png", ".bmp", ".tif", ".tiff",
                                              ".webp", ".ppm",  ".pgm", ".pbm", ".pnm"};
  return kEndings.contains(extension_of(path));
}

// libvips takes longer to set up for a small JPEG or PNG than their own libraries take to decode it.
Image decode_image(std::string_view bytes, int channels) {
  if (!is_image(bytes))
    throw InputError("is not a JPEG, PNG, BMP, TIFF, WebP or PPM image. Convert, replace or remove it.");
  Image image = bytes.starts_with(kJpegMark)  ? decode_jpeg(bytes)
                : bytes.starts_with(kPngMark) ? decode_png(bytes)
                : is_portable_map(bytes)      ? decode_portable_map(bytes)
                                              : decode_other_image(bytes);
  if (image.size.channels == 4)
    image = {.size = {3, image.size.height, image.size.width},
             .pixels = from_cmyk(std::get<Bytes>(image.pixels))};
  if (channels == 1) return to_grey(image);
  return image;
}

}  // namespace abft
