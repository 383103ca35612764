#pragma once

#include <functional>

#include "engine/text/section.h"

namespace abft::tokens {

// The file's "normalizer", which rewrites text before it is cut into words.
class Normalizer {
 public:
  using Step = std::function<std::string(std::string_view)>;

  explicit Normalizer(const Section& file);

  bool does_nothing() const { return steps_.empty(); }
  std::string normalized(std::string_view text) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace abft::tokens
