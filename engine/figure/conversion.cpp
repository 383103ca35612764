#include "engine/figure/conversion.h"

#include <cairo-pdf.h>
#include <librsvg/rsvg.h>

#include <cmath>
#include <functional>
#include <memory>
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

std::string png_of(const std::string& svg, double dots_per_inch) {
  const Surface surface = drawn(svg, dots_per_inch, [](double width, double height) {
    return cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(width), static_cast<int>(height));
  });
  std::string bytes;
  cairo_surface_write_to_png_stream(surface.get(), append, &bytes);
  return bytes;
}

}  // namespace abft::chart
