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

// Of interleaved pixels, whose rows lie `step` bytes apart.
Bytes with_new_width(const std::uint8_t* from, std::int64_t height, std::int64_t step, int channels,
                     const std::vector<Taps>& columns) {
  const std::int64_t length = std::ssize(columns) * channels;
  Bytes to(height * length);
  for (std::int64_t row = 0; row < height; ++row) {
    for (int channel = 0; channel < (channels == 3 ? 1 : channels); ++channel)
      (channels == 3 ? resize_row<3> : resize_row<1>)(from + row * step + channel, columns, channels,
                                                      &to[row * length + channel]);
  }
  return to;
}

// `from` starts at the first row that the taps read.
Bytes with_new_height(const std::uint8_t* from, std::int64_t length, const std::vector<Taps>& rows) {
  Bytes to(rows.size() * length);
  std::vector<int> sums;
  for (auto next = to.begin(); const Taps& taps : rows) {
    sums.assign(length, kHalf);
    for (const std::uint8_t* row = from + (taps.first - rows.front().first) * length;
         const int weight : taps.weights) {
      for (std::int64_t place = 0; place < length; ++place) sums[place] += weight * row[place];
      row += length;
    }
    next = std::ranges::transform(sums, next, as_byte).out;
  }
  return to;
}

}  // namespace

Image resized(const Image& image, ResizedAxis vertical, ResizedAxis horizontal, bool bicubic) {
  const ImageSize& size = image.size;
  const std::vector<Taps> rows = taps_along(size.height, vertical, bicubic);
  const std::vector<Taps> columns = taps_along(size.width, horizontal, bicubic);
  const int planes = image.planar ? size.channels : 1;
  const int channels = size.channels / planes;
  const std::int64_t step = std::int64_t{size.width} * channels;
  const std::int64_t top = rows.front().first;
  const std::int64_t bottom = rows.back().first + std::ssize(rows.back().weights);
  // Each pass rounds to bytes, so their order shows. This is the rule from Pillow 13 on.
  const bool is_height_first =
      size.height - vertical.length > std::max<std::int64_t>(2 * (size.width - horizontal.length), 0);
  Bytes pixels;
  for (int plane = 0; plane < planes; ++plane) {
    const std::uint8_t* from = &std::get<Bytes>(image.pixels)[plane * size.values() / planes + top * step];
    const Bytes done =
        is_height_first ? with_new_width(with_new_height(from, step, rows).data(), vertical.count, step,
                                         channels, columns)
                        : with_new_height(with_new_width(from, bottom - top, step, channels, columns).data(),
                                          horizontal.count * channels, rows);
    pixels.insert(pixels.end(), done.begin(), done.end());
  }
  return {{size.channels, static_cast<int>(vertical.count), static_cast<int>(horizontal.count)},
          image.planar,
          image.range,
          std::move(pixels)};
}

}  // namespace abft
