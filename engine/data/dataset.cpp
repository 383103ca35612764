#include "engine/data/dataset.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/sources.h"
#include "engine/data/formats.h"
#include "engine/data/image_codec.h"
#include "engine/data/splits.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

bool is_idx_images(const std::string& name) {
  return name.find("images") != std::string::npos && name.find("idx") != std::string::npos;
}

bool holds_images(const Path& folder) {
  return std::ranges::any_of(
      fs::directory_iterator(folder, fs::directory_options::skip_permission_denied),
      [](const fs::directory_entry& entry) { return has_image_extension(entry.path()); });
}

// The file that stands for a folder as its publisher ships it. Training data give way to any other.
std::optional<Path> file_for(const Path& folder) {
  std::set<std::string> files;
  std::vector<Path> folders;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = lower_case(entry.path().filename().string());
    if (name.starts_with('.')) continue;
    if (entry.is_directory())
      folders.push_back(entry.path());
    else if (name == "labels.csv" || name == "test_batch.bin" || name == "test.bin" || is_idx_images(name))
      files.insert(entry.path().filename());
  }
  if (files.empty()) return std::nullopt;
  for (const std::string& name : std::set(files)) files.erase(name + ".gz");
  const auto is_training = [](const std::string& name) { return split_named_in(name) == Split::train; };
  if (!std::ranges::all_of(files, is_training)) std::erase_if(files, is_training);
  Path first = folder / *files.begin();
  // A table lists the images of the folders beside it, but an array has nothing to do with them.
  const bool classes_too = extension_of(first) != ".csv" && std::ranges::count_if(folders, holds_images) > 1;
  if (files.size() == 1 && !classes_too) return first;
  throw InputError(
      fmt::format("holds several data sets: {}{}. Give the one that you mean, such as --data {}.",
                  printable(brief_list(std::vector(files.begin(), files.end()))),
                  classes_too ? ", and folders of images" : "", printable(shell_word(first.string()))));
}

Dataset read_by_format(const Path& path, const Monitor& monitor) {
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

Dataset open_file(const Path& path, const Monitor& monitor) {
  Dataset data = read_by_format(path, monitor);
  if (!data.files) data.files = std::make_shared<std::vector<Path>>(1, path);
  return data;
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
