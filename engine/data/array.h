#pragma once

#include <optional>

#include "engine/common/files.h"
#include "engine/data/dataset.h"

// Reads images and labels from raw arrays, for the formats that store them so.
namespace abft {

// Numbers in a file, row by row.
struct Array {
  std::shared_ptr<const InputFile> file;
  std::uint64_t offset = 0;
  std::string type = "u1";  // As NumPy names it.
  std::vector<std::int64_t> shape;

  // Throws unless the type is known and these bytes, or the rest of the file, are exactly so many numbers.
  void check(std::optional<std::uint64_t> held_bytes = {}) const;
  std::vector<float> read(std::int64_t first, std::int64_t count) const;
};

Array array_of(std::span<const float> values, std::vector<std::int64_t> shape);

// The first axis counts samples. Images are N×H×W, N×H×W×C or N×C×H×W. Labels are N, N×1 or one-hot.
Dataset from_arrays(const Array& images, const std::optional<Array>& labels);

// The first of some renamings of a file that exists beside it. Each replaces a pattern, in any case.
std::optional<Path> companion_of(const Path& path,
                                 const std::vector<std::pair<std::string, std::string>>& renamings);

}  // namespace abft
