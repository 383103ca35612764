#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/formats.h"

namespace abft {
namespace {

constexpr ImageSize kSize{3, 32, 32};
constexpr std::uint64_t kPixelBytes = 3072;

// A record is its label bytes, the finest last, and then its pixels.
std::vector<int> labels_of(const InputFile& file, std::uint64_t label_bytes, int classes) {
  const std::uint64_t record = label_bytes + kPixelBytes;
  if (file.size() % record != 0) return {};
  std::vector<int> labels;
  for (std::uint64_t offset = label_bytes - 1; offset < file.size(); offset += record) {
    std::uint8_t label = 0;
    file.read(offset, &label, 1);
    if (std::cmp_greater_equal(label, classes)) return {};
    labels.push_back(label);
  }
  return labels;
}

// The download has them in a file beside the batches. They are a nicety, so a damaged one stops nothing.
std::vector<std::string> titles_in(const Path& file, std::size_t classes) try {
  std::vector<std::string> titles;
  std::istringstream lines(read_text(file, 1));
  for (std::string line; std::getline(lines, line);) {
    if (!trim(line).empty()) titles.emplace_back(trim(line));
  }
  return titles.size() == classes ? titles : std::vector<std::string>();
} catch (const InputError&) {
  return {};
}

}  // namespace

Dataset open_cifar(const Path& path) {
  const auto file = std::make_shared<InputFile>(path);
  Dataset data;
  data.labels.values = labels_of(*file, 1, 10);
  if (data.labels.values.empty()) data.labels.values = labels_of(*file, 2, 100);
  if (data.labels.values.empty()) {
    throw InputError(fmt::format(
        "is cut short or is not CIFAR: its {} bytes are not whole CIFAR-10 or CIFAR-100 records. Copy or "
        "download the binary version again.",
        file->size()));
  }
  data.size = std::ssize(data.labels.values);
  data.image_size = kSize;
  data.label_titles = file->size() / data.size == kPixelBytes + 1
                          ? titles_in(path.parent_path() / "batches.meta.txt", 10)
                          : titles_in(path.parent_path() / "fine_label_names.txt", 100);
  data.load = [file, record = file->size() / data.size](std::int64_t index, int /*channels*/) {
    std::vector<std::uint8_t> pixels(kPixelBytes);
    file->read((index + 1) * record - kPixelBytes, pixels.data(), kPixelBytes);
    return Image{.size = kSize, .planar = true, .pixels = std::move(pixels)};
  };
  return data;
}

}  // namespace abft
