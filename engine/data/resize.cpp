#include "engine/data/resize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace abft {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr int kFractionBits = 22;
constexpr int kHalf = 1 << (kFractionBits - 1);

// The weights of successive source pixels in one resized pixel, in fixed point.
struct Taps {
  std::int64_t first = 0;
  std::vector<int> weights;
};

double triangle(double distance) { return std::max(0.0, 1 - distance); }

// Keys' cubic, with a = −0.5.
double cubic(double distance) {
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * -0.5 : 0;
}

// To shrink, the filter widens, so that every source pixel counts.
std::vector<Taps> taps_along(std::int64_t from, ResizedAxis to, bool bicubic) {
  const double step = static_cast<double>(from) / static_cast<double>(to.length);
  const double width = std::max(step, 1.0);
  const double reach = width * (bicubic ? 2 : 1);
  std::vector<Taps> all;
  std::vector<double> exact;
  for (std::int64_t place = to.first; place < to.first + to.count; ++place) {
    const double centre = (static_cast<double>(place) + 0.5) * step;
    Taps& taps = all.emplace_back(std::max<std::int64_t>(std::llround(centre - reach), 0));
    exact.clear();
    for (std::int64_t source = taps.first;
         source < std::min<std::int64_t>(std::llround(centre + reach), from); ++source)
      exact.push_back(
          (bicubic ? cubic : triangle)(std::abs(static_cast<double>(source) - centre + 0.5) * (1 / width)));
    const double sum = std::accumulate(exact.begin(), exact.end(), 0.0);
    for (const double weight : exact)
      taps.weights.push_back(static_cast<int>(std::lround(weight / sum * (1 << kFractionBits))));
  }
  return all;
}

std::uint8_t as_byte(int sum) { return static_cast<std::uint8_t>(std::clamp(sum >> kFractionBits, 0, 255)); }

template <int Channels>
void resize_row(const std::uint8_t* from, const std::vector<Taps>& columns, std::int64_t step,
                std::uint8_t* to) {
  for (const Taps& taps : columns) {
    std::array<int, Channels> sums;
    sums.fill(kHalf);
    for (const std::uint8_t* pixel = from + taps.first * step; const int weight : taps.weights) {
#pragma GCC unroll 3
      for (int channel = 0; channel < Channels; ++channel) sums[channel] += weight * pixel[channel];
      pixel += step;
    }
    for (int channel = 0; channel < Channels; ++channel) to[channel] = as_byte(sums[channel]);
    to += step;
  }
}

// Rows first, and rounded to bytes in between.
void resize_plane(const std::uint8_t* from, std::int64_t width, int channels, const std::vector<Taps>& rows,
                  const std::vector<Taps>& columns, Bytes& to) {
  const std::int64_t top = rows.front().first;
  const std::int64_t bottom = rows.back().first + std::ssize(rows.back().weights);
  const std::int64_t length = std::ssize(columns) * channels;
  Bytes narrowed((bottom - top) * length);
  for (std::int64_t row = top; row < bottom; ++row) {
    for (int channel = 0; channel < (channels == 3 ? 1 : channels); ++channel)
      (channels == 3 ? resize_row<3> : resize_row<1>)(from + row * width * channels + channel, columns,
                                                      channels, &narrowed[(row - top) * length + channel]);
  }
  std::vector<int> sums;
  for (const Taps& taps : rows) {
    sums.assign(length, kHalf);
    for (const std::uint8_t* row = &narrowed[(taps.first - top) * length]; const int weight : taps.weights) {
      for (std::int64_t place = 0; place < length; ++place) sums[place] += weight * row[place];
      row += length;
    }
    to.resize(to.size() + length);
    std::ranges::transform(sums, to.end() - length, as_byte);
  }
}

}  // namespace

Image resized(const Image& image, ResizedAxis vertical, ResizedAxis horizontal, bool bicubic) {
  const ImageSize& size = image.size;
  const std::vector<Taps> rows = taps_along(size.height, vertical, bicubic);
  const std::vector<Taps> columns = taps_along(size.width, horizontal, bicubic);
  const int planes = image.planar ? size.channels : 1;
  Bytes pixels;
  for (int plane = 0; plane < planes; ++plane)
    resize_plane(&std::get<Bytes>(image.pixels)[plane * size.values() / planes], size.width,
                 size.channels / planes, rows, columns, pixels);
  return {{size.channels, static_cast<int>(vertical.count), static_cast<int>(horizontal.count)},
          image.planar,
          image.range,
          std::move(pixels)};
}

}  // namespace abft
