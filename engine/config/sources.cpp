#include "engine/config/sources.h"

#include <filesystem>

namespace abft {

std::string portable_name(const std::string& name) {
  if (name.empty() || name == kDemoData || name.starts_with("demo:") || name.starts_with("hf:")) return name;
  return (std::filesystem::absolute(name) / "").lexically_normal().parent_path();
}

}  // namespace abft
