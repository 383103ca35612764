#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/common/progress.h"
#include "engine/data/image.h"
#include "engine/data/labels.h"
#include "engine/data/text_input.h"

// Opens a data set of any supported format.
namespace abft {

// Images in one fixed order, read when they are asked for.
struct Dataset {
  std::string name;
  std::int64_t size = 0;
  Labels labels;                           // No values where the data have no labels.
  std::optional<ImageSize> image_size;     // Where all images share one, as in an array.
  std::vector<std::int64_t> listed_order;  // Each image's place in its table or folder. Empty: the same.
  std::vector<std::string> notes;
  std::vector<std::string> label_titles;  // What the labels' values stand for, only to be shown.

  // Only the model tells whether an array holds pictures, so `input_forms.h` has the last word on these.
  std::vector<std::int64_t> sample_shape;  // As the array stores it. Empty for image files.
  std::string not_pictures;                // Why its values cannot be pixels, with the remedy.

  // Only for texts of their own lengths: the tokens in each.
  std::vector<int> lengths;

  // Where the images are: a file for each, in their order, or one for all, with the array's name in an
  // archive.
  std::shared_ptr<const std::vector<std::filesystem::path>> files;
  std::string array_name;
  std::filesystem::path label_file;  // One that was found beside them.

  // Thread-safe. Image files are converted to `channels`; arrays come as they are.
  std::function<Image(std::int64_t index, int channels)> load;
};

// Opens a path, or "demo".
Dataset open_dataset(const std::string& name, const Monitor& monitor = {});

// Whether only the model can tell what these data are, as with a .txt file.
bool may_hold_text(const std::string& name);

// Opens a path as a model of text takes it.
Dataset open_text(const std::string& name, const TextInput& input, const Monitor& monitor = {});

// The tokens of one of its samples, without padding.
std::vector<Token> tokens_of(const Dataset& text, std::int64_t sample);

}  // namespace abft
