#include "engine/data/splits.h"

#include <regex>

namespace abft {

std::optional<Split> split_named_in(const std::string& name) {
  // A whole word, so that "latest" and "values" name none. Short names often run words together.
  static const std::regex word(
      "(?:^|[^a-z])[xy]?(?:(train(?:ing|val)?)|(val(?:id(?:ation)?)?|eval(?:uation)?|dev|holdout)|(test(?:"
      "ing)?|t10k))"
      "(?:[xy]|sets?|data|images?|imgs?|labels?)?(?:$|[^a-z])",
      std::regex::icase);
  constexpr std::size_t kLongestName = 255;
  std::smatch match;
  if (name.size() > kLongestName || !std::regex_search(name, match, word)) return std::nullopt;
  return match[1].matched ? Split::train : match[2].matched ? Split::validation : Split::test;
}

}  // namespace abft
