#include "engine/data/dataset.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/common/error.h"
#include "engine/common/pickle.h"
#include "engine/common/text.h"
#include "engine/config/sources.h"
#include "engine/data/folders.h"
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
    else if (name == "labels.csv" || name == "test_batch.bin" || name == "test.bin" || is_idx_images(name) ||
             ((name == "test_batch" || name == "test") && is_pickle(InputFile(entry.path()).head(2))))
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

// The Parquet files of a folder whose names fit a pattern, if they are of one split. Training data give way.
std::vector<Path> shards_in(const Path& folder, const std::string& pattern) {
  std::map<std::string, std::set<Path>> splits;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (extension_of(name) != ".parquet" || is_hidden(name) || fnmatch(pattern.c_str(), name.c_str(), 0) != 0)
      continue;
    splits[split_named_in(name) ? name.substr(0, name.find_first_of("0123456789.")) : ""].insert(
        entry.path());
  }
  const auto is_training = [](const auto& split) { return split_named_in(split.first) == Split::train; };
  if (!std::ranges::all_of(splits, is_training)) std::erase_if(splits, is_training);
  if (splits.empty()) return {};
  if (splits.size() == 1) return {splits.begin()->second.begin(), splits.begin()->second.end()};
  throw InputError(
      fmt::format("holds several splits. Give the one that you mean, such as --data {}.",
                  printable(shell_word((folder / (splits.rbegin()->first + "*.parquet")).string()))));
}

Dataset read_by_format(const Path& path, const Monitor& monitor) {
  const std::string head = InputFile(path).head(8);
  const std::string extension = extension_of(path);
  if (head.empty()) throw InputError("is empty. Copy or download it again.");
  if (extension == ".bin") return open_cifar(path);
  if (head.starts_with("\x93NUMPY")) return open_npy(path);
  if (extension == ".npz") return open_npz(path);
  if (head.starts_with("PAR1")) return open_parquet({path}, monitor);
  if (has_table_extension(path)) return open_table(path, monitor);
  if (is_pickle(head)) return open_pickled_data(path);
  if (head.starts_with(std::string(2, '\0')) || head.starts_with("\x1f\x8b")) return open_idx(path);
  if (holds_image(path)) return from_image_files({path}, {});
  throw InputError(
      "is not a data set that can be read. Give a folder of images, CIFAR, IDX, .npy, .npz, Parquet, or a "
      "CSV "
      "of paths and labels or of numbers. Text needs a model of text.");
}

Dataset open_file(const Path& path, const Monitor& monitor) {
  Dataset data = read_by_format(path, monitor);
  if (!data.files) data.files = std::make_shared<std::vector<Path>>(1, path);
  return data;
}

// The tables that are named after a folder or its split, in it and in the folders above it.
std::vector<Path> lists_near(const Path& images) {
  constexpr int kLevels = 5;  // As from Kaggle's ILSVRC/Data/CLS-LOC/val to its table.
  Path folder = (fs::absolute(images) / "").lexically_normal().parent_path();
  const std::string name = lower_case(folder.filename().string());
  const std::optional<Split> split =
      std::max(split_named_in(name),
               name == "images" ? split_named_in(folder.parent_path().filename()) : std::nullopt);
  std::vector<Path> lists;
  for (int level = 0; level < (split ? kLevels : 2) && folder.has_relative_path();
       ++level, folder = folder.parent_path()) {
    std::set<Path> here;
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
      const Path& path = entry.path();
      if (has_table_extension(path) &&
          (lower_case(path.stem().string()) == name || (split && split_named_in(path.stem()) == split)))
        here.insert(path);
    }
    lists.insert(lists.end(), here.begin(), here.end());
  }
  return lists;
}

// A list stands for a folder without classes, if it labels exactly that folder's images.
Dataset with_listed_labels(Dataset data, const Path& folder, const Monitor& monitor) {
  const auto images_of = [](const Dataset& each) {
    std::set<std::string> paths;
    for (const Path& path : *each.files) paths.insert(fs::absolute(path).lexically_normal());
    return paths;
  };
  for (const Path& list : data.labels.names.size() > 1 ? std::vector<Path>() : lists_near(folder)) {
    try {
      Dataset listed = open_file(list, monitor);
      if (listed.labels.values.empty() || listed.size != data.size || images_of(listed) != images_of(data))
        continue;
      listed.label_file = list;
      listed.notes.push_back("Labels are from " + printable(list.string()) + '.');
      return listed;
    } catch (const InputError&) {
      continue;  // Nobody asked for this file, so it may be anything.
    }
  }
  return data;
}

Dataset open_folder(const Path& folder, int depth, const Monitor& monitor) {
  if (const auto file = file_for(folder))
    return within(file->filename(), [&] { return open_file(*file, monitor); });
  if (const std::vector<Path> shards = shards_in(folder, "*"); !shards.empty())
    return open_parquet(shards, monitor);
  // An archive often unpacks into a folder of its own. One with only images in it may be a class, though.
  if (const std::vector<std::string> inner = folders_in(folder);
      inner.size() == 1 && depth < kDeepestFolder) {
    const Path wrapper = folder / inner.front();
    if (!holds_images(folder) && (!holds_images(wrapper) || file_for(wrapper)))
      return within(inner.front(), [&] { return open_folder(wrapper, depth + 1, monitor); });
  }
  return with_listed_labels(open_image_folder(folder, monitor), folder, monitor);
}

std::vector<Path> shards_for_pattern(const Path& path) {
  const std::string name = path.filename();
  const bool is_pattern = name.find('*') != std::string::npos && !fs::exists(path);
  return is_pattern ? shards_in(fs::absolute(path).parent_path(), name) : std::vector<Path>();
}

Dataset open_path(const Path& path, const Monitor& monitor) {
  if (fs::is_directory(path)) return open_folder(path, 0, monitor);
  const std::vector<Path> shards = shards_for_pattern(path);
  return shards.empty() ? open_file(path, monitor) : open_parquet(shards, monitor);
}

std::vector<Path> text_files_at(const Path& path) {
  const bool is_folder = fs::is_directory(path);
  std::vector<Path> shards = is_folder ? shards_in(path, "*") : shards_for_pattern(path);
  if (!shards.empty()) return shards;
  if (is_folder || (fs::exists(path) && !may_hold_text(path)))
    throw InputError(
        "holds no text, which this model takes. Give a text file, a table, JSON lines or Parquet.");
  return {path};
}

Dataset open_named(const std::string& name, const Monitor& monitor,
                   const std::function<Dataset(const Path&)>& open) {
  monitor.report("Opening the data");
  return within(name, [&] {
    try {
      Dataset data = open(name == kDemoData ? resource_path("demo/data") : Path(name));
      data.name = name;
      return data;
    } catch (const fs::filesystem_error& error) {
      throw InputError(error.path1().string() + " cannot be read: " + error.code().message() +
                       ". Check the path.");
    }
  });
}

}  // namespace

Dataset open_dataset(const std::string& name, const Monitor& monitor) {
  return open_named(name, monitor, [&](const Path& path) { return open_path(path, monitor); });
}

bool may_hold_text(const std::string& name) try {
  if (name == kDemoData) return false;
  if (fs::is_directory(name)) return !shards_in(name, "*").empty();
  if (!shards_for_pattern(name).empty()) return true;
  const std::string head = InputFile(name).head(4096);
  const bool is_utf16 = head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff");
  return head.starts_with("PAR1") || is_utf16 ||
         (head.find('\0') == std::string::npos && extension_of(name) != ".bin");
} catch (const std::exception&) {
  return false;  // Opening it will say what is wrong.
}

Dataset open_text(const std::string& name, const TextInput& input, const Monitor& monitor) {
  return open_named(name, monitor,
                    [&](const Path& path) { return read_text_files(text_files_at(path), input, monitor); });
}

}  // namespace abft
