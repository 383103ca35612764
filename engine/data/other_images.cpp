#include "engine/data/other_images.h"

#include <vips/vips.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <memory>
#include <mutex>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

using namespace std::string_view_literals;

struct Unref {
  void operator()(void* object) const { g_object_unref(object); }
};
template <class Object>
using Held = std::unique_ptr<Object, Unref>;

// libvips would also open documents and scripts, so the loader is named and never left to it.
const char* loader_for(std::string_view head) {
  if (head.size() < 8) return nullptr;
  const std::string_view start = head.substr(0, 4);
  if (start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv)
    return "tiffload_source";
  if (start == "RIFF" && head.substr(8, 4) == "WEBP") return "webpload_source";
  const std::size_t size = head.find_first_not_of(" \t\r\n", 2);
  if (head[0] == 'P' && head[1] >= '1' && head[1] <= '6' && size > 2 && size < head.size() &&
      (head[size] == '#' || std::isdigit(static_cast<unsigned char>(head[size])) != 0))
    return "ppmload_source";
  const bool is_bitmap =
      head.starts_with("BM") && head.size() >= kImageHeadBytes && head.substr(15, 3) == "\0\0\0"sv;
  return is_bitmap ? "magickload_buffer" : nullptr;
}

void check(bool succeeded) {
  if (succeeded) return;
  const std::unique_ptr<char, decltype(&g_free)> report(vips_error_buffer_copy(), g_free);
  const std::string_view cause = report.get();
  refuse_damaged_image(printable(cause.substr(0, std::min<std::size_t>(cause.find('\n'), 200))));
}

void start_libvips() {
  g_log_set_handler(
      "VIPS", G_LOG_LEVEL_WARNING, [](const char*, GLogLevelFlags, const char*, void*) {}, nullptr);
  check(VIPS_INIT("abft") == 0);
  vips_cache_set_max(0);
  vips_concurrency_set(1);  // Images are decoded side by side already.
}

Held<VipsImage> load(std::string_view bytes) {
  const std::string loader = loader_for(bytes);
  VipsImage* image = nullptr;
  if (loader.ends_with("buffer")) {
    VipsBlob* blob = vips_blob_new(nullptr, bytes.data(), bytes.size());
    vips_call(loader.c_str(), blob, &image, nullptr);
    vips_area_unref(&blob->area);
  } else {
    const Held<VipsSource> source(vips_source_new_from_memory(bytes.data(), bytes.size()));
    vips_call(loader.c_str(), source.get(), &image, "fail_on", VIPS_FAIL_ON_ERROR, "memory", TRUE, nullptr);
  }
  check(image != nullptr);
  return Held<VipsImage>(image);
}

// The level that stands for white.
double white_of(VipsImage* image) {
  double stated = 0;
  if (vips_image_get_typeof(image, "ppm-max-value") != 0)
    vips_image_get_double(image, "ppm-max-value", &stated);
  return stated > 0 ? stated : image->BandFmt == VIPS_FORMAT_USHORT ? 65535 : 255;
}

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

}  // namespace

void refuse_damaged_image(const std::string& cause) {
  throw InputError("is a damaged image (" + cause + "). Replace or remove it.");
}

ImageSize rgb_size(std::int64_t height, std::int64_t width) {
  if (height * width > 100'000'000)
    throw InputError("is over the limit of 100 million pixels. Scale it down.");
  return {3, static_cast<int>(height), static_cast<int>(width)};
}

bool is_other_image(std::string_view head) { return loader_for(head.substr(0, kImageHeadBytes)) != nullptr; }

Image decode_other_image(std::string_view bytes) {
  static std::once_flag started;
  std::call_once(started, start_libvips);
  const Held<VipsImage> image = load(bytes);
  ImageSize size = rgb_size(image->Ysize, image->Xsize);
  const bool is_wide = image->BandFmt == VIPS_FORMAT_USHORT;
  if ((!is_wide && image->BandFmt != VIPS_FORMAT_UCHAR) || image->Coding != VIPS_CODING_NONE ||
      image->Bands > 5)
    throw InputError(
        "has pixels that are not 8-bit or 16-bit grey, RGB or CMYK. Convert it, or save an array.");
  if (image->Type == VIPS_INTERPRETATION_CMYK && image->Bands >= 4) size.channels = 4;
  const void* levels = vips_image_get_data(image.get());
  check(levels != nullptr);
  const double white = white_of(image.get());
  return {.size = size,
          .pixels = is_wide ? bytes_of(static_cast<const std::uint16_t*>(levels), size, image->Bands, white)
                            : bytes_of(static_cast<const std::uint8_t*>(levels), size, image->Bands, white)};
}

}  // namespace abft
