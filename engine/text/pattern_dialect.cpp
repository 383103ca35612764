#include "engine/text/pattern_dialect.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "engine/common/text.h"
#include "engine/text/section.h"

namespace abft::tokens {
namespace {

constexpr std::size_t kLongestExpression = 4096;

// PCRE2's own \s also takes U+180E, which Unicode no longer counts as a space.
constexpr std::string_view kSpaces = R"(\t-\r\x{85}\p{Z})";

[[noreturn]] void refuse(std::string_view construct) {
  fail_as_unsupported(in_quotes(construct) + " in a regex");
}

// `rest` starts with a backslash.
std::string_view escape_at(std::string_view rest) {
  const bool is_property = rest.starts_with("\\p{") || rest.starts_with("\\P{");
  return rest.substr(0, is_property ? std::min(rest.find('}'), rest.size()) + 1 : 2);
}

std::string translated_escape(std::string_view escape, bool in_class) {
  if (escape == "\\s") return in_class ? std::string(kSpaces) : fmt::format("[{}]", kSpaces);
  if (escape == "\\S" && !in_class) return fmt::format("[^{}]", kSpaces);
  // A general category has one or two letters. The two libraries differ on what belongs to a script.
  const bool is_category = escape.size() == 5 || (escape.size() == 6 && escape[3] != 'Y');
  const bool is_alike = escape.size() == 2 && (std::ispunct(static_cast<unsigned char>(escape[1])) != 0 ||
                                               std::string_view("dDfnrt ").find(escape[1]) != escape.npos);
  if (!is_category && !is_alike) refuse(escape);
  return std::string(escape);
}

void check_inside_class(std::string_view rest) {
  for (const std::string_view construct : {"[", "&&"})
    if (rest.starts_with(construct)) refuse(construct);
}

void check_outside_class(std::string_view rest) {
  for (const std::string_view construct : {"^", "$", "{,", "(*", "[]", "[^]"})
    if (rest.starts_with(construct)) refuse(construct);
  if (rest.starts_with('{')) {
    // After a count, Oniguruma takes "+" for one more repeat, and "?" too if the count is exact.
    const std::string_view count = rest.substr(0, rest.find_first_not_of("0123456789,", 1));
    const std::string_view after = rest.substr(count.size(), 2);
    if (after == "}+" || (after == "}?" && count.find(',') == count.npos))
      refuse(rest.substr(0, count.size() + 2));
  }
  constexpr std::array kGroups{"(?:", "(?i:", "(?=", "(?!", "(?<=", "(?<!", "(?>"};
  const auto opens_here = [&](const char* group) { return rest.starts_with(group); };
  if (rest.starts_with("(?") && std::ranges::none_of(kGroups, opens_here)) refuse(rest.substr(0, 3));
}

}  // namespace

std::string to_pcre2_dialect(std::string_view expression) {
  if (expression.size() > kLongestExpression)
    fail_as_unsupported(fmt::format("a regex of more than {} bytes", grouped_text(kLongestExpression)));
  std::string translated;
  bool in_class = false;
  for (std::string_view rest = expression; !rest.empty();) {
    if (rest.starts_with('\\')) {
      const std::string_view escape = escape_at(rest);
      translated += translated_escape(escape, in_class);
      rest.remove_prefix(escape.size());
      continue;
    }
    in_class ? check_inside_class(rest) : check_outside_class(rest);
    in_class = in_class ? rest.front() != ']' : rest.front() == '[';
    translated += rest.front();
    rest.remove_prefix(1);
  }
  return translated;
}

}  // namespace abft::tokens
