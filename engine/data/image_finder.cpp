#include "engine/data/image_finder.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/data/folders.h"
#include "engine/data/image_codec.h"
#include "engine/data/splits.h"

namespace abft {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestSearch = 5;
constexpr std::size_t kMostEntries = 3'000'000;

// Such as val/ for val.txt.
bool is_named_after(const Path& folder, const Path& table) {
  const std::optional<Split> split = split_named_in(table.stem());
  return lower_case(folder.filename().string()) == lower_case(table.stem().string()) ||
         (split && split == split_named_in(folder.filename()));
}

}  // namespace

void ImageFinder::index(const Path& folder, int depth, const Monitor& monitor) {
  monitor.check();
  std::vector<Path> folders;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    if (++entries_seen_ > kMostEntries)
      throw InputError(
          "lies among over 3 million files, too many to search for its images. List their paths.");
    const Path& path = entry.path();
    if (is_hidden(path)) continue;
    if (has_image_extension(path) && !entry.is_directory(unreadable))
      by_stem_.emplace(path.stem(), path);
    else if (depth < kDeepestSearch && entry.is_directory(unreadable))
      folders.push_back(path);
  }
  // Other splits may use the same names for other images.
  const auto is_own = [&](const Path& inner) { return is_named_after(inner, table_); };
  if (std::ranges::any_of(folders, is_own))
    std::erase_if(folders,
                  [&](const Path& inner) { return !is_own(inner) && split_named_in(inner.filename()); });
  for (const Path& inner : folders) index(inner, depth + 1, monitor);
}

void ImageFinder::search_nearby(const Monitor& monitor) {
  searches_ = true;
  const Path folder = fs::absolute(table_).lexically_normal().parent_path();
  index(folder, 0, monitor);
  if (!by_stem_.empty() || !folder.has_relative_path()) return;
  // Lists are also kept in a folder of their own, such as meta/val.txt.
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder.parent_path(), unreadable)) {
    const Path& beside = entry.path();
    if (is_named_after(beside, table_) || lower_case(beside.filename().string()).ends_with("images"))
      index(beside, 1, monitor);
  }
}

std::optional<Path> ImageFinder::find(std::string name) const {
  std::error_code error;
  const Path folder = table_.parent_path();
  if (!searches_ && is_regular_file(folder / name, error)) return folder / name;
  std::ranges::replace(name, '\\', '/');
  if (!searches_) return is_regular_file(folder / name, error) ? std::optional(folder / name) : std::nullopt;

  const Path wanted = Path(name).lexically_normal().relative_path();
  const bool has_ending = has_image_extension(wanted);
  const std::string tail = '/' + wanted.string();
  std::vector<std::string_view> found;
  const auto [first, last] = by_stem_.equal_range(has_ending ? wanted.stem() : wanted.filename());
  for (auto entry = first; entry != last && found.size() < 2; ++entry) {
    const std::string_view path = entry->second;
    if (path.substr(0, has_ending ? path.size() : path.rfind('.')).ends_with(tail)) found.push_back(path);
  }
  if (found.size() < 2) return found.empty() ? std::nullopt : std::optional<Path>(found.front());
  throw InputError(
      fmt::format("names {}, which could be {} or {}. List the paths from the table's folder on.",
                  in_quotes(name), printable(found[0]), printable(found[1])));
}

}  // namespace abft
