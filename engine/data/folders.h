#pragma once

#include <algorithm>
#include <vector>

#include "engine/common/files.h"

// Lists folders of data, without what operating systems hide in them.
namespace abft {

inline constexpr int kDeepestFolder = 8;

inline bool is_hidden(const Path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir";
}

// Their names, sorted.
inline std::vector<std::string> folders_in(const Path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_directory() && !is_hidden(entry.path())) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace abft
