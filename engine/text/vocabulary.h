#pragma once

#include <optional>
#include <unordered_map>

#include "engine/text/section.h"

namespace abft::tokens {

// The model's tokens, as the file spells them.
class Vocabulary {
 public:
  explicit Vocabulary(const Section& model);
  Vocabulary(const Vocabulary&) = delete;
  Vocabulary& operator=(const Vocabulary&) = delete;

  std::optional<Token> find(std::string_view spelling) const;
  // Refuses the file if the token is missing. `user` is the part of the file that needs it.
  Token require(std::string_view spelling, std::string_view user) const;
  std::string_view spelling(Token token) const;  // Empty where there is no such token.

  std::size_t count() const { return ids_.size(); }
  std::size_t end_of_ids() const { return spellings_.size(); }
  std::size_t longest_spelling() const { return longest_spelling_; }

 private:
  std::vector<std::string> spellings_;
  std::unordered_map<std::string_view, Token> ids_;  // Its keys point into spellings_.
  std::size_t longest_spelling_ = 0;
};

}  // namespace abft::tokens
