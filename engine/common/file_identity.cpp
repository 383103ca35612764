#include "engine/common/file_identity.h"

#include <sys/stat.h>

#include <optional>
#include <set>

namespace abft {
namespace {

namespace fs = std::filesystem;

using Identity = std::pair<dev_t, ino_t>;

std::optional<Identity> identity_of(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return Identity{status.st_dev, status.st_ino};
}

void collect(const Path& path, int depth, std::set<Identity>& found) {
  const std::optional<Identity> identity = identity_of(path);
  if (!identity || !found.insert(*identity).second || depth < 0) return;
  std::error_code error;
  if (!fs::is_directory(path, error)) return;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
       entry.increment(error))
    collect(entry->path(), depth - 1, found);
}

}  // namespace

Path resolved(const Path& path) {
  constexpr int kMostLinks = 40;  // As the kernel follows.
  std::error_code error;
  Path target = fs::absolute(path, error);
  for (int links = 0; links < kMostLinks && fs::is_symlink(target, error); ++links)
    target = target.parent_path() / fs::read_symlink(target, error);
  const Path canonical = fs::weakly_canonical(target, error);
  return error ? target : canonical;
}

bool is_same_file(const Path& one, const Path& other) {
  const std::optional<Identity> identity = identity_of(one);
  return identity ? identity == identity_of(other) : resolved(one) == resolved(other);
}

bool is_in_folder(const Path& path, const Path& folder, int depth) {
  std::set<Identity> contents;
  collect(folder, depth, contents);
  for (Path place = resolved(path); place.has_relative_path(); place = place.parent_path()) {
    if (const auto identity = identity_of(place); identity && contents.contains(*identity)) return true;
  }
  return false;
}

}  // namespace abft
