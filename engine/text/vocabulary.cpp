#include "engine/text/vocabulary.h"

#include <fmt/format.h>

#include "engine/common/text.h"

namespace abft::tokens {

Vocabulary::Vocabulary(const Section& model) {
  const auto& entries = model.object("vocab").get_ref<const Json::object_t&>();
  Token highest = -1;
  for (const auto& [spelling, id] : entries) highest = std::max(highest, to_token(id));
  spellings_.resize(highest + 1);
  ids_.reserve(entries.size());
  for (const auto& [spelling, id] : entries) {
    const Token token = to_token(id);
    if (!spellings_[token].empty()) fail_as_malformed(fmt::format("two tokens have the id {}", token));
    spellings_[token] = spelling;
    ids_.emplace(spellings_[token], token);
    longest_spelling_ = std::max(longest_spelling_, spelling.size());
  }
}

std::optional<Token> Vocabulary::find(std::string_view spelling) const {
  const auto found = ids_.find(spelling);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

Token Vocabulary::require(std::string_view spelling, std::string_view user) const {
  const std::optional<Token> token = find(spelling);
  if (!token) fail_as_malformed(fmt::format("{} needs {}, which the vocab lacks", user, in_quotes(spelling)));
  return *token;
}

std::string_view Vocabulary::spelling(Token token) const {
  return static_cast<std::size_t>(token) < spellings_.size() ? spellings_[token] : std::string_view();
}

}  // namespace abft::tokens
