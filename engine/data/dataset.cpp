#include "engine/data/dataset.h"

#include <algorithm>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/sources.h"
#include "engine/data/formats.h"
#include "engine/data/image_codec.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

bool is_idx_images(const std::string& name) {
  return name.find("images") != std::string::npos && name.find("idx") != std::string::npos;
}

// The file that stands for a folder as its publisher ships it: the test split, where there are several.
std::optional<Path> file_for(const Path& folder) {
  std::vector<std::pair<int, Path>> ranked;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = lower_case(entry.path().filename().string());
    if (name.starts_with('.') || entry.is_directory()) continue;
    if (name == "labels.csv" || name == "test_batch.bin" || name == "test.bin")
      ranked.emplace_back(0, entry.path());
    if (is_idx_images(name))
      ranked.emplace_back(name.find("train") == std::string::npos ? 1 : 2, entry.path());
  }
  return ranked.empty() ? std::nullopt : std::optional(std::ranges::min(ranked).second);
}

Dataset open_file(const Path& path, const Monitor& monitor) {
  const std::string head = InputFile(path).head(8);
  const std::string extension = extension_of(path);
  if (head.empty()) throw InputError("is empty. Copy or download it again.");
  if (extension == ".bin") return open_cifar(path);
  if (head.starts_with("\x93NUMPY")) return open_npy(path);
  if (extension == ".npz") return open_npz(path);
  if (extension == ".csv" || extension == ".tsv" || extension == ".txt")
    return open_label_table(path, monitor);
  if (head.starts_with(std::string(2, '\0')) || head.starts_with("\x1f\x8b")) return open_idx(path);
  if (is_image(head)) return from_image_files({path}, {});
  throw InputError(
      "is not a data set that can be read. Give CIFAR binary (.bin), IDX, .npy, .npz, a CSV of paths and "
      "labels, or a folder of JPEG and PNG images.");
}

Dataset open_path(const Path& path, const Monitor& monitor) {
  if (!fs::is_directory(path)) return open_file(path, monitor);
  const auto file = file_for(path);
  if (!file) return open_image_folder(path, monitor);
  return within(file->filename(), [&] { return open_file(*file, monitor); });
}

}  // namespace

Dataset open_dataset(const std::string& name, const Monitor& monitor) {
  monitor.report("Opening the data");
  return within(name, [&] {
    try {
      Dataset data = open_path(name == kDemoData ? resource_path("demo/data") : Path(name), monitor);
      data.name = name;
      return data;
    } catch (const fs::filesystem_error& error) {
      throw InputError(error.path1().string() + " cannot be read: " + error.code().message() +
                       ". Check the path.");
    }
  });
}

}  // namespace abft
