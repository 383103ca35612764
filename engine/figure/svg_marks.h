#pragma once

#include <span>
#include <string_view>

#include "engine/figure/chart.h"

// Writes the SVG elements that a figure is made of. Lengths are in points, and the ink is black.
namespace abft::chart {

// Text that stays text in HTML and SVG.
std::string escaped(std::string_view text);

struct Place {
  double x;
  double y;
};

struct Box {
  double left;
  double top;
  double width;
  double height;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
};

enum class Anchor : std::uint8_t { start, middle, end };

// Its strokes and markers grow with its type.
class SvgPen {
 public:
  explicit SvgPen(double font_size) : em_(font_size) {}

  double em() const { return em_; }

  // It errs on the wide side, as the reader's font is not known.
  double width_of(std::string_view text) const;

  // The place is at the height of the letters' middle.
  std::string text(std::string_view text, Place place, Anchor anchor, double degrees = 0,
                   Colour colour = {}) const;

  // A place that is NaN breaks the line.
  std::string line(std::span<const Place> places, const Style& style, double weight = 1) const;
  std::string markers(std::span<const Place> places, const Style& style) const;
  static std::string area(std::span<const Place> corners, Colour colour, double opacity);
  static std::string rectangle(const Box& box, Colour colour, double opacity = 1);

 private:
  double em_;
};

}  // namespace abft::chart
