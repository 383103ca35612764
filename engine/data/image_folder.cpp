#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/folders.h"
#include "engine/data/formats.h"
#include "engine/data/image_codec.h"
#include "engine/data/splits.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

struct Listing {
  std::vector<Path> images;
  std::vector<Path> others;

  void add(const Path& folder, int depth, const Monitor& monitor) {
    if (depth > kDeepestFolder) {
      throw InputError(
          fmt::format("nests folders deeper than {}, at {}. Give the folder that holds the classes.",
                      kDeepestFolder, in_quotes(folder.string())));
    }
    monitor.check();
    for (const auto& entry : fs::directory_iterator(folder)) {
      const Path& path = entry.path();
      if (is_hidden(path)) continue;
      if (entry.is_directory()) {
        add(path, depth + 1, monitor);
        continue;
      }
      const bool image = has_image_extension(path) ||
                         (entry.is_regular_file() && within(path, [&] { return holds_image(path); }));
      (image ? images : others).push_back(path);
    }
  }
};

// The folders between the root and a file below it, such as "cat/indoors". It is text because paths are slow.
std::string_view folders_above(const Path& file, const Path& root) {
  const std::string_view inside =
      std::string_view(file.native()).substr(root.native().size() + !root.native().ends_with('/'));
  return inside.find('/') == std::string_view::npos ? "" : inside.substr(0, inside.rfind('/'));
}

// One name is not enough to tell, since a train is also a vehicle.
void refuse_splits(const Path& root, const std::vector<std::string>& folders) {
  constexpr std::size_t kMostOtherFolders = 3;
  std::vector<std::string> splits;
  std::map<Split, std::string> folder_of;
  for (const std::string& name : folders) {
    if (const auto split = split_named_in(name)) {
      splits.push_back(name);
      folder_of[*split] = name;
    }
  }
  if (folder_of.size() < 2 || folders.size() - splits.size() > kMostOtherFolders) return;
  throw InputError(fmt::format(
      "holds the splits of a data set ({}), not its classes. Give one, such as --data {}.",
      printable(brief_list(splits)), printable(shell_word((root / folder_of.rbegin()->second).string()))));
}

// torchvision takes the outermost folders for the classes, and timm the innermost. Where the same inner
// folders recur, either may be meant.
std::string doubt_about_nesting(const Path& root, const std::vector<Path>& images) {
  std::map<std::string_view, std::set<std::string_view>> outer_of_inner;
  for (const Path& image : images) {
    const std::string_view folders = folders_above(image, root);
    if (const std::size_t first = folders.find('/'); first != std::string_view::npos)
      outer_of_inner[folders.substr(folders.rfind('/') + 1)].insert(folders.substr(0, first));
  }
  std::erase_if(outer_of_inner, [](const auto& entry) { return entry.second.size() < 2; });
  if (outer_of_inner.size() < 2) return "";
  const auto& [inner, outer] = *outer_of_inner.begin();
  return fmt::format(
      "has folders such as {} in both {} and {}, so the outer ones may be data sets rather than classes. "
      "Give one of "
      "them, or name the classes with --classes.",
      in_quotes(inner), in_quotes(*outer.begin()), in_quotes(*outer.rbegin()));
}

}  // namespace

Dataset open_image_folder(const Path& folder, const Monitor& monitor) {
  const std::vector<std::string> folders = folders_in(folder);
  refuse_splits(folder, folders);
  Listing listing;
  listing.add(folder, 0, monitor);
  if (listing.images.empty()) throw InputError("holds no images. Give a folder of images, or a data file.");
  std::ranges::sort(listing.images);

  std::vector<Path> in_classes;
  std::vector<std::string> classes;
  std::vector<Path> loose;
  for (Path& image : listing.images) {
    const std::string_view above = folders_above(image, folder);
    if (!above.empty()) classes.emplace_back(above.substr(0, above.find('/')));
    (above.empty() ? loose : in_classes).push_back(std::move(image));
  }
  Labels labels = Labels::from_names(classes, Labels::Origin::folders);
  labels.doubt = doubt_about_nesting(folder, in_classes);
  std::ranges::set_difference(folders, labels.names, std::back_inserter(labels.empty_folders));
  if (!in_classes.empty()) listing.others.insert(listing.others.end(), loose.begin(), loose.end());
  Dataset data = from_image_files(std::move(in_classes.empty() ? loose : in_classes), labels);
  if (!listing.others.empty()) {
    data.notes.push_back(fmt::format("Passed over {} file(s) that are not images in a class, such as {}.",
                                     listing.others.size(),
                                     in_quotes(std::ranges::min(listing.others).filename().string())));
  }
  return data;
}

}  // namespace abft
