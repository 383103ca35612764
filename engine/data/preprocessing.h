#pragma once

#include <array>
#include <optional>
#include <vector>

#include "engine/data/image.h"

// Describes how an image becomes a model's input.
namespace abft {

// How an image is resized before its centre is cut out.
enum class Resizing : std::uint8_t { keep_aspect, squash, none };

// How an image becomes a model's input. What the model's files leave out is empty or 0, until `complete`.
struct Preprocessing {
  ImageSize size;
  std::vector<float> mean;
  std::vector<float> deviation;
  float white = 255;  // The 8-bit level that counts as 1.
  bool bicubic = false;
  std::optional<Resizing> resizing;
  std::optional<double> crop;         // The share of the resized image that is kept.
  std::array<int, 2> resized{};       // The height and width to resize to, where these are stated instead.
  bool follows_transformers = false;  // It resizes with ATen and not Pillow, and rounds a crop's place down.
  bool whole_at_input_size = false;   // An image that already has the input size is left as it is.

  std::vector<std::int64_t> shape;  // What the model takes for each sample, where that is not C×H×W.
  bool takes_pictures = true;       // Otherwise values are neither resized nor taken for pixels.

  // What nobody stated, so that the data have to bear it out.
  struct Assumed {
    bool size = false;
    bool levels = false;  // The mean or the deviation.
    bool crop = false;
  } assumed;
};

}  // namespace abft
