#include "engine/figure/conversion.h"

#include <cairo-pdf.h>
#include <librsvg/rsvg.h>
#include <spng.h>

#include <cmath>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

namespace abft::chart {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

cairo_status_t append(void* bytes, const unsigned char* data, unsigned length) {
  static_cast<std::string*>(bytes)->append(data, data + length);
  return CAIRO_STATUS_SUCCESS;
}

Surface drawn(const std::string& svg, double dots_per_inch,
              const std::function<cairo_surface_t*(double width, double height)>& make_surface) {
  const std::unique_ptr<RsvgHandle, decltype(&g_object_unref)> picture(
      rsvg_handle_new_from_data(reinterpret_cast<const guint8*>(svg.data()), svg.size(), nullptr),
      g_object_unref);
  if (!picture) throw std::runtime_error("the figure's SVG cannot be read back");
  rsvg_handle_set_dpi(picture.get(), dots_per_inch);
  RsvgRectangle page{};
  rsvg_handle_get_intrinsic_size_in_pixels(picture.get(), &page.width, &page.height);
  Surface surface(make_surface(page.width, page.height), cairo_surface_destroy);
  const std::unique_ptr<cairo_t, decltype(&cairo_destroy)> context(cairo_create(surface.get()),
                                                                   cairo_destroy);
  if (rsvg_handle_render_document(picture.get(), context.get(), &page, nullptr) == 0)
    throw std::runtime_error("the figure is too large to draw");
  return surface;
}

}  // namespace

std::string pdf_of(const std::string& svg) {
  constexpr double kPointsPerInch = 72;
  std::string bytes;
  cairo_surface_finish(drawn(svg, kPointsPerInch, [&](double width, double height) {
                         return cairo_pdf_surface_create_for_stream(append, &bytes, width, height);
                       }).get());
  return bytes;
}

// Cairo's own PNG would state neither its printed size nor its maker, by which a later run knows that it may
// replace the file.
std::string png_of(const std::string& svg, double dots_per_inch) {
  const Surface surface = drawn(svg, dots_per_inch, [](double width, double height) {
    return cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(width), static_cast<int>(height));
  });
  const auto width = static_cast<std::uint32_t>(cairo_image_surface_get_width(surface.get()));
  const auto height = static_cast<std::uint32_t>(cairo_image_surface_get_height(surface.get()));
  std::string rgb;
  for (const std::uint32_t pixel :
       std::span(reinterpret_cast<const std::uint32_t*>(cairo_image_surface_get_data(surface.get())),
                 std::size_t{width} * height))
    rgb += {static_cast<char>(pixel >> 16), static_cast<char>(pixel >> 8), static_cast<char>(pixel)};

  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> encoder(spng_ctx_new(SPNG_CTX_ENCODER),
                                                                    spng_ctx_free);
  const auto per_metre = static_cast<std::uint32_t>(std::lround(dots_per_inch / 0.0254));
  std::string maker = "ABFT Explorer";
  spng_ihdr header{width, height, 8, SPNG_COLOR_TYPE_TRUECOLOR};
  spng_phys size{per_metre, per_metre, 1};
  spng_text software{"Software", SPNG_TEXT, maker.size(), maker.data()};
  std::string bytes;
  spng_set_png_stream(
      encoder.get(),
      [](spng_ctx* /*encoder*/, void* into, void* data, std::size_t length) {
        static_cast<std::string*>(into)->append(static_cast<const char*>(data), length);
        return 0;
      },
      &bytes);
  spng_set_option(encoder.get(), SPNG_FILTER_CHOICE,
                  SPNG_DISABLE_FILTERING);  // Flat colours gain nothing by it.
  spng_set_ihdr(encoder.get(), &header);
  spng_set_phys(encoder.get(), &size);
  spng_set_text(encoder.get(), &software, 1);
  if (spng_encode_image(encoder.get(), rgb.data(), rgb.size(), SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE) != 0)
    throw std::runtime_error("the figure cannot be written as PNG");
  return bytes;
}

}  // namespace abft::chart
