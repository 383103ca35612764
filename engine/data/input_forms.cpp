#include "engine/data/input_forms.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

using Shape = std::vector<std::int64_t>;

constexpr double kMostValues = 1 << 26;

std::int64_t values_in(const Shape& shape) {
  const double values = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
  if (values < 1 || values > kMostValues)
    throw InputError(
        fmt::format("takes samples of {}. The limit is 67 million values in each.", size_text(shape)));
  return static_cast<std::int64_t>(values);
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

std::optional<ImageSize> square_of(std::int64_t values, int channels) {
  for (const int each : channels > 0 ? std::vector{channels} : std::vector{3, 1}) {
    const auto side = static_cast<int>(std::lround(std::sqrt(static_cast<double>(values) / each)));
    if (const ImageSize size{each, side, side}; size.values() == values) return size;
  }
  return std::nullopt;
}

// The first axis stands for the channels, so that a table's columns can each have a mean.
Preprocessing for_numbers(Preprocessing form, const Shape& shape) {
  form.shape = shape;
  form.takes_pictures = false;
  form.size = {static_cast<int>(shape[0]), 1, static_cast<int>(values_in(shape) / shape[0])};
  form.crop = 1;
  form.whole_at_input_size = true;
  return form;
}

Preprocessing flattened(Preprocessing form, ImageSize size, const Shape& shape) {
  form.size = size;
  form.shape = shape;
  return form;
}

Preprocessing for_stated_shape(const Preprocessing& stated, const Dataset* data) {
  Shape shape = stated.shape;
  const Shape given = data ? data->sample_shape : Shape();
  for (std::size_t from_end = 1; from_end <= shape.size(); ++from_end) {
    std::int64_t& length = shape[shape.size() - from_end];
    if (length < 0) length = from_end <= given.size() ? given[given.size() - from_end] : -length;
  }
  const std::int64_t values = values_in(shape);
  const bool is_flat = without_ones(shape).size() == 1;
  const bool has_as_many = !given.empty() && values_in(given) == values;
  if (!data || (has_as_many && (without_ones(given) == without_ones(shape) || given.size() == 1 ||
                                (is_flat && !data->not_pictures.empty()))))
    return for_numbers(stated, shape);
  if (has_as_many && is_flat) return flattened(stated, data->image_size.value_or(ImageSize()), shape);
  if (stated.size.height > 0 && given.size() != 1) {
    const std::int64_t channels = values / stated.size.height / stated.size.width;
    const ImageSize size{static_cast<int>(channels), stated.size.height, stated.size.width};
    if (size.values() == values) return flattened(stated, size, shape);
  }
  if (given.empty() && shape.size() == 2 && !is_flat)
    return flattened(stated, {1, static_cast<int>(shape[0]), static_cast<int>(shape[1])}, shape);
  if (const auto square = square_of(values, 0); square && given.empty() && is_flat)
    return flattened(stated, *square, shape);
  throw InputError(
      fmt::format("takes samples of {}, but {} has {}. Save the data in that shape, or give the --size "
                  "of pictures that the model takes flattened.",
                  size_text(shape), printable(data->name), given.empty() ? "pictures" : size_text(given)));
}

// Neighbouring pixels are alike, which shows whether a flat row goes channel by channel.
bool rows_are_planar(const Dataset& data, ImageSize size) {
  constexpr std::int64_t kSamples = 16;
  const std::int64_t plane = size.values() / size.channels;
  double planar = 0;
  double interleaved = 0;
  for (std::int64_t sample = 0; sample < std::min(kSamples, data.size); ++sample) {
    std::visit(
        [&](const auto& row) {
          const auto step = [&](std::int64_t from, std::int64_t by) {
            return std::abs(static_cast<double>(row[from]) - row[from + by]);
          };
          for (std::int64_t place = 0; place + std::int64_t{size.width} * size.channels < size.values();
               ++place) {
            planar += step(place, 1) + step(place, size.width);
            interleaved += step(place, size.channels) + step(place, std::int64_t{size.width} * size.channels);
          }
        },
        data.load(sample, size.channels).pixels);
  }
  return plane == 1 || planar <= interleaved;
}

void lay_out(Dataset& data, ImageSize size, bool planar, bool as_pictures) {
  data.image_size = size;
  data.load = [=, load = data.load](std::int64_t index, int channels) {
    Image sample = load(index, channels);
    sample.size = size;
    sample.planar = planar;
    // Bytes are still pixels. Floats from 0 to 1 are the ones that are taken as they are.
    if (!as_pictures && std::holds_alternative<std::vector<float>>(sample.pixels))
      sample.range = PixelRange::to_1;
    return sample;
  };
}

}  // namespace

std::optional<ImageSize> picture_size_of(const Dataset& data, ImageSize input) {
  if (data.sample_shape.size() != 1) return data.image_size;
  return input.values() == data.sample_shape[0] ? input : square_of(data.sample_shape[0], input.channels);
}

std::vector<Preprocessing> input_forms(const Preprocessing& stated, bool may_take_any_shape,
                                       const Dataset* data) {
  if (!stated.shape.empty()) return {for_stated_shape(stated, data)};
  const Shape given = data ? data->sample_shape : Shape();
  const bool are_other_numbers = data && !data->not_pictures.empty() && stated.mean.empty();
  if (are_other_numbers && without_ones(given) == without_ones(stated.size.list()))
    return {for_numbers(stated, stated.size.list())};
  if (!may_take_any_shape || !data) return {stated};

  std::vector<Preprocessing> forms{stated};
  if (!given.empty()) {
    const bool is_likelier = given.size() == 1 || !data->not_pictures.empty();
    forms.insert(is_likelier ? forms.begin() : forms.end(), for_numbers(stated, given));
    Shape with_channel = given;
    with_channel.insert(with_channel.begin(), 1);
    if (is_likelier && (given.size() == 1 || are_other_numbers))
      forms.insert(forms.begin() + 1, for_numbers(stated, with_channel));
  }
  const std::optional<ImageSize> size = stated.size.height > 0 ? stated.size : data->image_size;
  for (const int channels : {3, 1}) {
    if (!size || given.size() == 1 || (size->channels > 0 && size->channels != channels)) continue;
    const ImageSize whole{channels, size->height, size->width};
    forms.push_back(flattened(stated, whole, {whole.values()}));
  }
  return forms;
}

Dataset as_inputs(Dataset data, const Preprocessing& form) {
  if (data.sample_shape.empty()) return data;
  if (!form.takes_pictures) {
    lay_out(data, form.size, true, false);
    return data;
  }
  if (!data.not_pictures.empty()) throw InputError(data.not_pictures);
  if (data.sample_shape == form.size.list()) lay_out(data, form.size, true, true);
  if (data.sample_shape.size() == 1) {
    const std::optional<ImageSize> size = picture_size_of(data, form.size);
    if (!size) {
      throw InputError(
          fmt::format("has rows of {} values, which are not pictures of {}. Give images as N×H×W, "
                      "N×H×W×C or N×C×H×W.",
                      data.sample_shape[0], size_text(form.size.list())));
    }
    const bool planar = rows_are_planar(data, *size);
    lay_out(data, *size, planar, true);
    data.notes.push_back(fmt::format("Each row is taken as a picture of {}{}.", size_text(size->list()),
                                     size->channels == 1 ? ""
                                     : planar            ? ", channel by channel"
                                                         : ", pixel by pixel"));
  }
  if (data.load(0, form.size.channels).range == PixelRange::normalised)
    data.notes.emplace_back("The images have negative values, so they are taken as already normalised.");
  return data;
}

}  // namespace abft
