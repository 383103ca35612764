#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace abft::tokens {

using TextSink = std::function<void(std::string_view)>;

// A regular expression that cuts text into words.
class Pattern {
 public:
  // One from a file might backtrack without end, so its work is limited in proportion to the text.
  enum class Origin : bool { built_in, file };

  Pattern(std::string_view expression, Origin origin);

  // Hands over the matches and the stretches between them in order, apart from empty ones.
  void split(std::string_view text, const TextSink& sink) const;

 private:
  std::string expression_;
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace abft::tokens
