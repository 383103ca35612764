#include "engine/figure/svg_marks.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/json.h"
#include "engine/common/text.h"
#include "engine/figure/ticks.h"

namespace abft::chart {
namespace {

constexpr double kStrokeInEm = 0.125;
constexpr double kPixelInEm = 0.085;

// In the order of Marker, each within 2×2 around the origin.
constexpr const char* kCircle = "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0";
const std::array<std::string, 11> kMarkerPaths{"M-1-1 1 1M1-1-1 1",
                                               "M0-1.1 1.1.9H-1.1z",
                                               "M0-1.2 1.2 0 0 1.2-1.2 0z",
                                               kCircle,
                                               "M-.9-.9H.9V.9H-.9z",
                                               "M-1.2 0H1.2M0-1.2V1.2",
                                               "M0 1.1 1.1-.9H-1.1z",
                                               kCircle,
                                               "M-1-1H1V1H-1zL1 1M1-1-1 1",
                                               kCircle + std::string("M-.7-.7.7.7M.7-.7-.7.7"),
                                               "M-1.2 0H1.2M0-1.2V1.2M-.8-.8.8.8M.8-.8-.8.8"};

std::string colour_text(Colour colour) { return fmt::format("#{:06x}", colour.value_or(0)); }

std::string path_through(std::span<const Place> places) {
  std::string path;
  bool is_drawing = false;
  for (const Place& place : places) {
    const bool is_known = !std::isnan(place.x + place.y);
    if (is_known) path += fmt::format("{}{:.2f} {:.2f}", is_drawing ? 'L' : 'M', place.x, place.y);
    is_drawing = is_known;
  }
  return path;
}

// Many fonts lack some of Unicode's raised digits, so an exponent is set in small, raised type.
std::string with_exponents(std::string_view text, double em) {
  std::string marked;
  bool is_raised = false;
  while (!text.empty()) {
    const auto* digit =
        std::ranges::find_if(kSuperscripts, [&](std::string_view one) { return text.starts_with(one); });
    const bool raises = digit != kSuperscripts.end();
    if (raises != is_raised) {
      marked += fmt::format(R"(</tspan><tspan dy="{:.2f}" font-size="{:.2f}">)", (raises ? -0.4 : 0.4) * em,
                            (raises ? 0.72 : 1) * em);
    }
    is_raised = raises;
    marked += !raises                          ? std::string(1, text.front())
              : *digit == kSuperscripts.back() ? "−"
                                               : std::to_string(digit - kSuperscripts.begin());
    text.remove_prefix(raises ? digit->size() : 1);
  }
  return marked.find("<tspan") == std::string::npos ? marked : "<tspan>" + marked + "</tspan>";
}

}  // namespace

std::string escaped(std::string_view text) {
  // Bytes that are not UTF-8 would make the whole file unreadable.
  const std::string valid = Json::parse(json_line(Json(printable(text))));
  std::string safe;
  for (const char letter : valid)
    safe += std::string_view("<>&\"").find(letter) == std::string_view::npos
                ? std::string(1, letter)
                : fmt::format("&#{};", int{letter});
  return safe;
}

double SvgPen::width_of(std::string_view text) const {
  const auto starts_a_letter = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  const auto starts_a_wide_letter = [](unsigned char byte) { return byte >= 0xE3; };
  return em_ * (0.57 * static_cast<double>(std::ranges::count_if(text, starts_a_letter)) +
                0.45 * static_cast<double>(std::ranges::count_if(text, starts_a_wide_letter)));
}

std::string SvgPen::text(std::string_view text, Place place, Anchor anchor, double degrees,
                         Colour colour) const {
  if (text.empty()) return {};
  constexpr std::array kAnchors{"start", "middle", "end"};
  return fmt::format(
      R"svg(<text transform="translate({:.2f} {:.2f}) rotate({})" y="{:.2f}" text-anchor="{}" fill="{}">{}</text>)svg"
      "\n",
      place.x, place.y, degrees, 0.35 * em_, kAnchors.at(static_cast<std::size_t>(anchor)),
      colour_text(colour), with_exponents(escaped(text), em_));
}

std::string SvgPen::line(std::span<const Place> places, const Style& style, double weight) const {
  const std::array<std::vector<double>, 5> patterns{
      {{}, {1, 1.6}, {4.5, 2}, {5, 1.6, 1, 1.6}, {5, 1.6, 1, 1.6, 1, 1.6}}};
  std::vector<double> dashes = patterns.at(static_cast<std::size_t>(style.dashes));
  for (double& length : dashes) length *= kStrokeInEm * em_;
  return fmt::format(
      R"(<path d="{}" fill="none" stroke="{}" stroke-width="{:.2f}" stroke-opacity="{:.2f}" stroke-linejoin="round"{}/>)"
      "\n",
      path_through(places), colour_text(style.colour), weight * kStrokeInEm * em_, style.opacity,
      dashes.empty() ? "" : fmt::format(R"( stroke-dasharray="{:.2f}")", fmt::join(dashes, " ")));
}

std::string SvgPen::markers(std::span<const Place> places, const Style& style) const {
  if (style.marker == Marker::none) return {};
  const double radius = style.size / 2 * kPixelInEm * em_;
  std::string svg = fmt::format(R"(<g fill="{}" stroke="{}" stroke-width="{:.2f}" opacity="{:.2f}">)",
                                style.marker == Marker::disc ? colour_text(style.colour) : "none",
                                colour_text(style.colour), 0.8 * kStrokeInEm * em_ / radius, style.opacity);
  for (const Place& place : places) {
    if (std::isnan(place.x + place.y)) continue;
    svg += fmt::format(R"svg(<path transform="translate({:.2f} {:.2f}) scale({:.2f})" d="{}"/>)svg", place.x,
                       place.y, radius, kMarkerPaths.at(static_cast<std::size_t>(style.marker)));
  }
  return svg + "</g>\n";
}

std::string SvgPen::area(std::span<const Place> corners, Colour colour, double opacity) {
  if (corners.empty()) return {};
  return fmt::format(R"(<path d="{}z" fill="{}" fill-opacity="{:.2f}"/>)"
                     "\n",
                     path_through(corners), colour_text(colour), opacity);
}

std::string SvgPen::rectangle(const Box& box, Colour colour, double opacity) {
  return area(std::array<Place, 4>{{{box.left, box.top},
                                    {box.right(), box.top},
                                    {box.right(), box.bottom()},
                                    {box.left, box.bottom()}}},
              colour, opacity);
}

}  // namespace abft::chart
