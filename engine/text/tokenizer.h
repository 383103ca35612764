#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Turns text into the tokens that Hugging Face's `tokenizers` library gives for the same tokenizer.json.
namespace abft {

using Token = std::int32_t;

// Supports BPE, over bytes or characters, and WordPiece. Any other part of the file that would change the
// tokens is refused by name. The file's "truncation" and "padding" are left to the caller.
//
// The const methods are safe to call from several threads at once.
class Tokenizer {
 public:
  // Also takes BERT's vocab.txt, with the settings of any tokenizer_config.json beside it. An InputError from
  // here names the file.
  explicit Tokenizer(const std::filesystem::path& tokenizer_json);
  ~Tokenizer();

  // Adds no special tokens. Text that is not valid UTF-8 gets an InputError that names the byte offset.
  std::vector<Token> encode(std::string_view text) const;

  // As a classifier sees one text: with the post-processor's special tokens, and with the text's own tokens
  // cut at the end so that all fit in `most_tokens`.
  std::vector<Token> encode_with_markers(std::string_view text, std::size_t most_tokens) const;

  // The raw bytes that a token stands for when tokens are shown one after another: " the" for "Ġthe", "▁the"
  // and WordPiece's "the", and "ing" for "##ing". They may be only a part of a UTF-8 character. Empty for an
  // id that has no token.
  std::string piece(Token token) const;

  // One more than the highest id.
  std::size_t size() const;

 private:
  struct Stages;
  std::unique_ptr<const Stages> stages_;
};

}  // namespace abft
