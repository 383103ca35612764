#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/common/files.h"
#include "engine/common/progress.h"

// Finds the images that a table names.
namespace abft {

class ImageFinder {
 public:
  explicit ImageFinder(Path table) : table_(std::move(table)) {}

  // From then on, a name may leave out its ending, and the folders between the table and the image.
  void search_nearby(const Monitor& monitor);
  bool searches() const { return searches_; }

  // Throws where several images fit.
  std::optional<Path> find(std::string name) const;

 private:
  void index(const Path& folder, int depth, const Monitor& monitor);

  Path table_;
  bool searches_ = false;
  std::size_t entries_seen_ = 0;
  std::unordered_multimap<std::string, std::string> by_stem_;  // Paths are slow, so these are text.
};

}  // namespace abft
