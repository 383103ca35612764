#include "engine/results/subject_files.h"

#include <algorithm>
#include <regex>

#include "engine/common/file_identity.h"
#include "engine/data/image_codec.h"
#include "engine/model/import/locate.h"
#include "engine/model/import/weight_files.h"
#include "engine/results/written_files.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

constexpr int kDepthOfModel = 2;  // A hub's cache has snapshots/COMMIT/FILE.
constexpr int kDepthOfData = 8;

bool is_file(const Path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool is_foreign_file(const Path& path) { return is_file(path) && !is_earlier_output(path); }

bool is_image_file(const Path& path) { return is_file(path) && holds_image(path); }

Path folder_of(const Path& file) { return fs::absolute(file).parent_path(); }

// Whether it is, or would become, an entry of the folder with a name that a reader looks for.
bool is_looked_for(const Path& path, const Path& folder, const std::string& names) {
  const std::regex wanted(names, std::regex::icase);
  const auto has_name = [&](const Path& file) { return std::regex_match(file.filename().string(), wanted); };
  for (const Path& place : {fs::absolute(path), resolved(path)}) {
    if (has_name(place) && is_same_file(place.parent_path(), folder)) return true;
  }
  std::error_code unreadable;
  return is_file(path) &&
         std::ranges::any_of(fs::directory_iterator(folder, unreadable),
                             [&](const Path& entry) { return has_name(entry) && is_same_file(path, entry); });
}

// A pattern for the names under which the labels of an array of images are looked for.
std::string label_names_for(const Path& images) {
  const std::string name = images.filename();
  const std::string head = InputFile(images).head(6);
  std::vector<std::pair<const char*, const char*>> renamings;
  if (head == "\x93NUMPY") {
    renamings = {{"images|data", "labels"},
                 {"(^|_)x(?=[_.])", "$1y"},
                 {R"(\.npy$)", "_labels.npy"},
                 {"^.+$", "labels.npy"}};
  } else if (head.starts_with(std::string(2, '\0')) || head.starts_with("\x1f\x8b")) {
    renamings = {{R"(images(.*idx)\d(.*?)(\.gz)?$)", "labels$011$2"},
                 {R"(images(.*idx)\d(.*?)(\.gz)?$)", "labels$011$2.gz"},
                 {"images", "labels"}};
  }
  std::string pattern;
  for (const auto& [from, to] : renamings) {
    const std::string renamed = std::regex_replace(name, std::regex(from, std::regex::icase), to);
    pattern += std::regex_replace(renamed, std::regex(R"([.^$|()\[\]{}*+?\\])"), R"(\$&)") + '|';
  }
  return pattern;
}

// A table's images and a pattern's shards may lie anywhere.
bool is_listed(const Path& path, const Dataset& data) {
  const auto is_it = [&](const Path& own) { return is_same_file(path, own); };
  return is_it(data.label_file) ||
         ((is_foreign_file(path) || is_image_file(path)) && std::ranges::any_of(*data.files, is_it));
}

bool belongs_to_data_file(const Path& path, const Path& data) {
  if (is_same_file(path, data)) return true;
  return is_file(data) && is_looked_for(path, folder_of(data), label_names_for(data));
}

bool belongs_to_data_folder(const Path& path, const Path& folder, const Subject& subject) {
  if (is_looked_for(path, folder, R"(labels\.csv|test_batch\.bin|test\.bin|.*(images|labels).*idx.*)"))
    return true;
  const bool has_table = is_file(folder / "labels.csv");
  // Every image in a class's folder is read, and so is every image in a folder without classes.
  const bool beside_classes =
      !subject.task->labels().empty() && is_same_file(folder_of(resolved(path)), folder);
  const bool would_be_read =
      !has_table && !subject.data->image_size && !beside_classes &&
      (has_image_extension(path) || has_image_extension(resolved(path)) || is_image_file(path));
  return (would_be_read || is_foreign_file(path)) && is_in_folder(path, folder, kDepthOfData);
}

}  // namespace

bool belongs_to_model(const Path& path, const ModelSource& model) {
  if (model.name.starts_with(kFromPython)) return false;
  // A model that was moved while the window had it open has no files left to lose.
  if (std::error_code error; portable_name(model.name).starts_with('/') && !fs::exists(model.name, error))
    return false;
  const ModelFile file = locate_model(model.name, {});
  if (std::ranges::any_of(file.paths, [&](const Path& own) { return is_same_file(path, own); })) return true;
  if (file.format == ModelFormat::exported_program || file.format == ModelFormat::torchscript) return false;
  const Path folder = folder_of(file.paths.front());
  if (is_looked_for(path, folder, R"(((pre)?processor_|adapter_)?config\.json|.*\.index\.json)")) return true;
  if (file.paths.size() == 1 && file.paths.front() != weights_in(file.paths.front().parent_path()))
    return false;
  const Path snapshots = resolved(folder).parent_path();
  const Path root = snapshots.filename() == "snapshots" ? snapshots.parent_path() : folder;
  return is_foreign_file(path) && is_in_folder(path, root, kDepthOfModel);
}

bool belongs_to_data(const Path& path, const Subject& subject) {
  const std::string& name = subject.data->name;
  const Path data = name == kDemoData ? resource_path("demo/data") : Path(name);
  std::error_code error;
  if (is_listed(path, *subject.data)) return true;
  if (name.starts_with(kFromPython)) return false;
  return fs::is_directory(data, error) ? belongs_to_data_folder(path, data, subject)
                                       : belongs_to_data_file(path, data);
}

}  // namespace abft
