#include "engine/tasks/preprocessing_guard.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

// Another way to read the pixels: each becomes (pixel in 0 to 1 − mean) / deviation.
struct Levels {
  std::vector<float> mean;
  std::vector<float> deviation;
};

std::optional<Image> first_sample(const ModelInfo& model, const Dataset& data) {
  try {
    return data.load(0, model.input.channels);
  } catch (const InputError&) {
    return std::nullopt;  // The run reports it, if it ever comes to it.
  }
}

Image with_levels(Image image, const Levels& levels, PixelRange range) {
  std::vector<float> pixels =
      std::visit([](const auto& all) { return std::vector<float>(all.begin(), all.end()); }, image.pixels);
  const float white = image.range == PixelRange::to_255 ? 255 : 1;
  const std::size_t plane = pixels.size() / image.size.channels;
  for (std::size_t index = 0; index < pixels.size(); ++index) {
    const std::size_t channel =
        (image.planar ? index / plane : index % image.size.channels) % levels.mean.size();
    pixels[index] = (pixels[index] / white - levels.mean[channel]) / levels.deviation[channel];
  }
  image.pixels = std::move(pixels);
  image.range = range;
  return image;
}

std::vector<Levels> common_levels(const Preprocessing& input) {
  const int channels = input.size.channels;
  std::vector<Levels> all{{{0.5F}, {0.5F}}, {{0}, {1}}, {{0}, {0.00392157F}}};
  if (!input.takes_pictures) all.insert(all.end(), {{{0}, {255}}, {{127.5F}, {127.5F}}});
  if (channels == 1) all.push_back({{0.1307F}, {0.3081F}});
  if (channels == 3) all.push_back({{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}});
  return all;
}

bool lies_within_one(const Image& image) {
  const auto* pixels = std::get_if<std::vector<float>>(&image.pixels);
  return pixels && std::ranges::all_of(*pixels, [](float pixel) { return std::fabs(pixel) <= 1.001F; });
}

// How many images two ways of reading the pixels get right.
struct Scores {
  int images = 0;
  int given = 0;
  int rival = 0;
};

// Nothing, unless the rival is far better. It is tried on the misses first, which mostly rules it out.
std::optional<Scores> upset(const std::vector<int>& labels, CleanProbe& given, CleanProbe rival) {
  const std::vector<Index> images = spread_indices(std::ssize(labels), given.affordable(12, 256));
  const auto hits_among = [&](CleanProbe& probe, const std::vector<Index>& among) {
    std::vector<Index> hits;
    for (auto image = among.begin(); const int prediction : probe.predict(among)) {
      if (prediction == labels[*image]) hits.push_back(*image);
      ++image;
    }
    return hits;
  };
  const std::vector<Index> hits = hits_among(given, images);
  std::vector<Index> misses = images;
  std::erase_if(misses, [&](Index image) { return std::ranges::count(hits, image) > 0; });
  const auto count = [](const auto& items) { return static_cast<int>(items.size()); };
  if (!is_clear_lead(count(misses), 0)) return std::nullopt;
  const int gained = count(hits_among(rival, misses));
  if (!is_clear_lead(gained, 0)) return std::nullopt;
  const int lost = count(hits) - count(hits_among(rival, hits));
  const Scores scores{count(images), count(hits), count(hits) + gained - lost};
  const Contest fit{
      .wins = scores.rival, .images = scores.images, .labels = count(std::set(labels.begin(), labels.end()))};
  constexpr double kLeastGain = 0.04;
  const bool matters = gained - lost >= kLeastGain * scores.images;
  return matters && is_clear_lead(gained, lost) && fit.labels > 1 && fit.fits() ? std::optional(scores)
                                                                                : std::nullopt;
}

}  // namespace

void check_assumed_size(const ModelInfo& model, const Dataset& data, std::vector<std::string>& notes) {
  const Preprocessing::Assumed& assumed = model.preprocessing.assumed;
  const auto image = assumed.size || assumed.crop ? first_sample(model, data) : std::nullopt;
  if (!image || image->size == model.input) return;
  constexpr int kImagenetClasses = 1000;
  const ImageSize& size = image->size;
  if (assumed.size && 2 * std::max(size.height, size.width) < model.input.height &&
      model.classes.count != kImagenetClasses) {
    throw InputError(
        fmt::format("has images of {0}×{1}, and the model states no input size: it may take them as they "
                    "are, or enlarged. Give "
                    "--size {0}x{1}, or the size that it was trained at.",
                    size.height, size.width));
  }
  if (!assumed.crop) return;
  notes.push_back(fmt::format("The model states no crop, so {}. Set it with --crop.",
                              model.preprocessing.resizing == Resizing::squash
                                  ? "whole images are resized to its input"
                                  : "the central 0.875 is kept, as for ImageNet"));
}

void check_assumed_levels(const ModelInfo& model, const Dataset& data, const std::vector<int>& labels,
                          CleanProbe& probe) {
  const bool assumed = model.preprocessing.assumed.levels;
  const auto image = assumed || data.image_size ? first_sample(model, data) : std::nullopt;
  if (!image) return;
  const auto trial = [&](const Levels& levels, PixelRange range) {
    return upset(labels, probe,
                 probe.altered([=](Image each) { return with_levels(std::move(each), levels, range); }));
  };
  if (image->range == PixelRange::normalised) {
    const auto found = lies_within_one(*image) ? trial({{-1}, {2}}, PixelRange::to_1) : std::nullopt;
    if (!found) return;
    throw InputError(
        fmt::format("has pixels from −1 to 1, which is not how the model normalises them: as they are it "
                    "gets {} of {} images "
                    "right, and with its own mean and std {}. Save them from 0 to 1, or as uint8.",
                    found->given, found->images, found->rival));
  }
  if (!assumed) return;
  Scores best;
  Levels best_levels;
  for (const Levels& levels : common_levels(model.preprocessing)) {
    const auto found = trial(levels, PixelRange::normalised);
    if (found && found->rival > best.rival) std::tie(best, best_levels) = std::pair(*found, levels);
  }
  if (best.rival == 0) return;
  throw InputError(
      fmt::format("does not fit the usual mean and std, and the model states none: it gets {} of {} images "
                  "right, but {} with "
                  "--mean {} --std {}. Give those that it was trained with.",
                  best.given, best.images, best.rival, fmt::join(best_levels.mean, ","),
                  fmt::join(best_levels.deviation, ",")));
}

}  // namespace abft
