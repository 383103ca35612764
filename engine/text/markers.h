#pragma once

#include "engine/text/section.h"

namespace abft::tokens {

// The special tokens that the file's "post_processor" puts around a single text, such as [CLS] and [SEP].
struct Markers {
  std::vector<Token> before;
  std::vector<Token> after;

  std::size_t count() const { return before.size() + after.size(); }
};

// Refuses ids from `end_of_ids` on.
Markers read_markers(const Section& file, std::size_t end_of_ids);

}  // namespace abft::tokens
