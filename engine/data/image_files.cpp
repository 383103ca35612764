#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/formats.h"
#include "engine/data/image_codec.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestFolder = 8;

// Images listed class by class are dealt out one class at a time, so that any first N cover the classes
// evenly. The golden ratio spreads even a few of them over the whole range of classes.
std::vector<std::int64_t> spread_order(const Labels& labels, std::size_t images) {
  std::vector<std::int64_t> order(images);
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> turn;
  std::size_t runs = 0;
  for (std::size_t image = 0; image < labels.values.size(); ++image) {
    const bool continues = image > 0 && labels.values[image] == labels.values[image - 1];
    turn.push_back(continues ? turn.back() + 1
                             : std::fmod(static_cast<double>(runs++) * std::numbers::phi, 1.0));
  }
  if (runs > 0 && runs == labels.names.size()) {
    std::ranges::stable_sort(order, {}, [&](std::int64_t image) { return turn[image]; });
  }
  return order;
}

bool is_hidden(const Path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir";
}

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
      const bool image =
          has_image_extension(path) ||
          (entry.is_regular_file() && within(path, [&] { return is_image(InputFile(path).head(8)); }));
      (image ? images : others).push_back(path);
    }
  }
};

}  // namespace

Dataset from_image_files(std::vector<Path> files, const std::vector<std::string>& label_names) {
  Dataset data;
  data.size = std::ssize(files);
  const Labels listed = Labels::from_names(label_names);
  data.listed_order = spread_order(listed, files.size());
  data.labels.names = listed.names;
  auto ordered = std::make_shared<std::vector<Path>>();
  for (const std::int64_t image : data.listed_order) {
    ordered->push_back(std::move(files[image]));
    if (!listed.values.empty()) data.labels.values.push_back(listed.values[image]);
  }
  data.load = [ordered](std::int64_t index, int channels) {
    const Path& path = (*ordered)[index];
    return within(path, [&] { return decode_image(InputFile(path).whole(512), channels); });
  };
  return data;
}

Dataset open_image_folder(const Path& folder, const Monitor& monitor) {
  Listing listing;
  listing.add(folder, 0, monitor);
  if (listing.images.empty())
    throw InputError("holds no JPEG or PNG images. Give a folder of images, or a data file.");
  std::ranges::sort(listing.images);

  std::vector<Path> in_classes;
  std::vector<std::string> classes;
  std::vector<Path> loose;
  for (const Path& image : listing.images) {
    const Path inside = image.lexically_relative(folder);
    (inside.has_parent_path() ? in_classes : loose).push_back(image);
    if (inside.has_parent_path()) classes.push_back(*inside.begin());
  }
  if (!in_classes.empty()) listing.others.insert(listing.others.end(), loose.begin(), loose.end());
  Dataset data = from_image_files(in_classes.empty() ? loose : in_classes, classes);
  if (!listing.others.empty()) {
    data.notes.push_back(
        fmt::format("Passed over {} file(s) that are not JPEG or PNG images in a class, such as {}.",
                    listing.others.size(), in_quotes(std::ranges::min(listing.others).filename().string())));
  }
  return data;
}

}  // namespace abft
