#pragma once

#include "engine/text/vocabulary.h"

namespace abft::tokens {

// The file's "model", which turns one word into tokens. It refers to the vocabulary that it was made with.
class WordModel {
 public:
  virtual ~WordModel() = default;

  virtual void append_tokens(std::string_view word, std::vector<Token>& tokens) const = 0;
  // What Tokenizer::piece gives for a token that is spelled so.
  virtual std::string piece(std::string_view spelling) const = 0;
};

std::unique_ptr<WordModel> make_bpe(const Section& model, const Vocabulary& vocabulary);
std::unique_ptr<WordModel> make_word_piece(const Section& model, const Vocabulary& vocabulary);

}  // namespace abft::tokens
