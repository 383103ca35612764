#include "engine/data/array.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <regex>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

using Reader = std::vector<float> (*)(const Array&, std::int64_t, std::int64_t);

template <class T>
std::vector<T> read_raw(const Array& array, std::int64_t first, std::int64_t count) {
  std::vector<T> values(count);
  array.file->read(array.offset + first * sizeof(T), values.data(), count * sizeof(T));
  return values;
}

template <class T>
std::vector<float> read_as(const Array& array, std::int64_t first, std::int64_t count) {
  const std::vector<T> values = read_raw<T>(array, first, count);
  return {values.begin(), values.end()};
}

Reader reader_for(const std::string& type) {
  static const std::map<std::string, Reader> readers{
      {"b1", read_as<std::uint8_t>},  {"u1", read_as<std::uint8_t>},  {"i1", read_as<std::int8_t>},
      {"u2", read_as<std::uint16_t>}, {"i2", read_as<std::int16_t>},  {"u4", read_as<std::uint32_t>},
      {"i4", read_as<std::int32_t>},  {"u8", read_as<std::uint64_t>}, {"i8", read_as<std::int64_t>},
      {"f4", read_as<float>},         {"f8", read_as<double>}};
  if (readers.contains(type)) return readers.at(type);
  throw InputError("holds values of type " + in_quotes(type) + ". Save them as uint8, int64 or float32.");
}

Labels read_labels(const Array& labels, std::int64_t images) {
  if (labels.shape.empty() || labels.shape[0] != images) {
    throw InputError(fmt::format("has {} images, but its labels have the shape {}. Give one label per image.",
                                 images, size_text(labels.shape)));
  }
  if (labels.shape.size() > 2)
    return {.not_classes = fmt::format("has labels of the shape {}. Give one label per image.",
                                       size_text(labels.shape))};
  const std::int64_t width = labels.shape.size() == 2 ? labels.shape[1] : 1;
  const std::vector<float> numbers = labels.read(0, images * width);
  std::vector<int> values;
  for (auto row = numbers.begin(); row != numbers.end(); row += width) {
    const bool one_hot = width > 1 && std::count(row, row + width, 0.0F) == width - 1;
    const float label = one_hot ? static_cast<float>(std::find(row, row + width, 1.0F) - row) : *row;
    if ((width > 1 && !one_hot) || !(std::fabs(label) < 1e7) || label != std::floor(label)) {
      return {.not_classes = fmt::format(
                  "the label of image {} is neither a whole number nor one-hot. Correct it.", values.size())};
    }
    values.push_back(static_cast<int>(label));
  }
  return {values};
}

// The shape of every image, with no pixels yet.
Image layout_of(const std::vector<std::int64_t>& shape) {
  const auto side = [&](int axis) { return static_cast<int>(shape[axis]); };
  if (shape.size() == 3) return {.size = {1, side(1), side(2)}, .pixels = {}};
  if (shape.size() == 4 && shape[3] < shape[1]) return {.size = {side(3), side(1), side(2)}, .pixels = {}};
  if (shape.size() == 4) return {.size = {side(1), side(2), side(3)}, .planar = true, .pixels = {}};
  const auto values = std::accumulate(shape.begin() + 1, shape.end(), std::int64_t{1}, std::multiplies());
  return {.size = {static_cast<int>(values), 1, 1}, .planar = true, .pixels = {}};
}

std::pair<float, float> extremes_of(const Array& images, std::int64_t values_per_image) {
  if (images.type == "u1") return {0, 255};
  constexpr std::int64_t kSamples = 64;
  float lowest = 0;
  float highest = 0;
  for (std::int64_t sample = 0; sample < kSamples; ++sample) {
    for (const float value :
         images.read(sample * images.shape[0] / kSamples * values_per_image, values_per_image)) {
      if (!std::isfinite(value)) throw InputError("has values that are not finite. Remove them.");
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
  }
  return {lowest, highest};
}

}  // namespace

void Array::check(std::optional<std::uint64_t> held_bytes) const {
  reader_for(type);
  double bytes = type.back() - '0';
  for (const std::int64_t side : shape) bytes *= static_cast<double>(std::max<std::int64_t>(side, 0));
  const double held = held_bytes ? static_cast<double>(*held_bytes)
                                 : static_cast<double>(file->size()) - static_cast<double>(offset);
  if (bytes == 0) throw InputError("holds no values. Give at least one image.");
  if (bytes == held) return;
  throw InputError(fmt::format(
      "{}: its header says {} ({:.0f} bytes), but {:.0f} bytes follow. Copy or download it again.",
      held < bytes ? "is cut short" : "is too long", size_text(shape), bytes, held));
}

std::vector<float> Array::read(std::int64_t first, std::int64_t count) const {
  return reader_for(type)(*this, first, count);
}

Dataset from_arrays(const Array& images, const std::optional<Array>& labels) {
  if (images.file->size() / std::max<std::int64_t>(images.shape.empty() ? 1 : images.shape[0], 1) > 1U << 30)
    throw InputError("has images of over 1 GiB each. Scale them down.");
  if (images.shape.size() < 2)
    throw InputError(
        "has only one axis. Give a row for each sample, or images as N×H×W, N×H×W×C or N×C×H×W.");
  Image layout = layout_of(images.shape);
  const std::int64_t values = layout.size.values();

  Dataset data;
  data.size = images.shape[0];
  data.image_size = layout.size;
  data.sample_shape.assign(images.shape.begin() + 1, images.shape.end());
  if (labels) data.labels = read_labels(*labels, data.size);
  const auto [lowest, highest] = extremes_of(images, values);
  // Resizing leaves values slightly outside their range.
  if (images.type == "u1" || (lowest >= 0 && highest > 32 && highest <= 255)) {
    layout.range = PixelRange::to_255;
  } else if (lowest > -0.2F && highest < 1.2F) {
    layout.range = PixelRange::to_1;
  } else if (lowest <= -0.2F && highest <= 32) {
    layout.range = PixelRange::normalised;
  } else {
    data.not_pictures = fmt::format(
        "has pixels from {} to {}, which is neither 0 to 1, 0 to 255 nor normalised. Save them as uint8.",
        lowest, highest);
  }
  if (images.shape.size() > 4)
    data.not_pictures =
        fmt::format("has the shape {}. Give images as N×H×W, N×H×W×C or N×C×H×W.", size_text(images.shape));
  data.load = [images, layout, values](std::int64_t index, int /*channels*/) {
    Image image = layout;
    if (images.type == "u1") {
      image.pixels = read_raw<std::uint8_t>(images, index * values, values);
    } else {
      image.pixels = images.read(index * values, values);
    }
    return image;
  };
  return data;
}

Array array_of(std::span<const float> values, std::vector<std::int64_t> shape) {
  auto file = std::make_shared<InputFile>(InputFile::temporary());
  file->append({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  Array array{file, 0, "f4", std::move(shape)};
  array.check();
  return array;
}

std::optional<Path> companion_of(const Path& path,
                                 const std::vector<std::pair<std::string, std::string>>& renamings) {
  for (const auto& [pattern, replacement] : renamings) {
    const std::string name =
        std::regex_replace(path.filename().string(), std::regex(pattern, std::regex::icase), replacement);
    if (name != path.filename() && exists(path.parent_path() / name)) return path.parent_path() / name;
  }
  return std::nullopt;
}

}  // namespace abft
