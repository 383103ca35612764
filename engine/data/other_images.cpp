#include "engine/data/other_images.h"

#include <vips/vips.h>

#include <algorithm>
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
  const double white = is_wide ? 65535 : 255;
  return {.size = size,
          .pixels = is_wide ? bytes_of(static_cast<const std::uint16_t*>(levels), size, image->Bands, white)
                            : bytes_of(static_cast<const std::uint8_t*>(levels), size, image->Bands, white)};
}

}  // namespace abft
