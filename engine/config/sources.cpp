#include "engine/config/sources.h"

#include <algorithm>
#include <filesystem>

namespace abft {

bool ModelSource::names_classes() const {
  return !classes.empty() && std::ranges::count(kClassOrders, classes) == 0;
}

bool ModelSource::names_classes_in_a_file() const {
  std::error_code unreadable;
  return names_classes() &&
         (classes.find(',') == std::string::npos || std::filesystem::exists(classes, unreadable));
}

std::string portable_name(const std::string& name) {
  if (name.empty() || name == kDemoData || name.starts_with("demo:") || name.starts_with("hf:") ||
      name.starts_with(kFromPython))
    return name;
  return (std::filesystem::absolute(name) / "").lexically_normal().parent_path();
}

}  // namespace abft
