// Byte-pair encoding starts from a token for each character, and then merges neighbours.
#include <algorithm>
#include <array>
#include <utility>

#include "engine/text/merges.h"
#include "engine/text/spelling.h"
#include "engine/text/unicode.h"
#include "engine/text/word_model.h"

namespace abft::tokens {
namespace {

constexpr Token kNoToken = -1;

void check_options(const Section& model) {
  model.allow_only({"vocab", "merges", "dropout", "unk_token", "fuse_unk", "byte_fallback", "ignore_merges",
                    "continuing_subword_prefix", "end_of_word_suffix"});
  for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"})
    if (!model.text(key, "").empty()) model.refuse_option(key);
  if (model.number("dropout", 0) != 0) model.refuse_option("dropout");
}

class Bpe final : public WordModel {
 public:
  Bpe(const Section& model, const Vocabulary& vocabulary)
      : vocabulary_(vocabulary),
        merges_(model.list("merges"), vocabulary),
        fuses_unknown_(model.flag("fuse_unk", false)),
        prefers_whole_words_(model.flag("ignore_merges", false)) {
    if (model.has("unk_token")) unknown_ = vocabulary.require(model.text("unk_token"), "the unk_token");
    const bool has_fallback = model.flag("byte_fallback", false);
    for (std::size_t byte = 0; byte < of_bytes_.size(); ++byte)
      of_bytes_[byte] = has_fallback ? find(byte_token_name(byte)) : kNoToken;
    for (char32_t character = 0; character < of_first_characters_.size(); ++character) {
      std::string spelling;
      append_character(spelling, character);
      of_first_characters_[character] = find(spelling);
    }
  }

  void append_tokens(std::string_view word, std::vector<Token>& tokens) const override {
    if (const Token whole = prefers_whole_words_ ? find(word) : kNoToken; whole != kNoToken) {
      tokens.push_back(whole);
      return;
    }
    const std::size_t before = tokens.size();
    append_characters(word, tokens);
    tokens.resize(before + merges_.apply(std::span(tokens).subspan(before)));
  }

  std::string piece(std::string_view spelling) const override {
    const auto byte = std::ranges::find(of_bytes_, find(spelling));
    if (byte != of_bytes_.end() && *byte != kNoToken) return {static_cast<char>(byte - of_bytes_.begin())};
    return replaced(spelling, kSpaceMark, " ");
  }

 private:
  Token find(std::string_view spelling) const { return vocabulary_.find(spelling).value_or(kNoToken); }

  // As in `tokenizers`, an unknown token waits until the next character that is not given as bytes.
  void append_characters(std::string_view word, std::vector<Token>& tokens) const {
    const auto has_token = [&](unsigned char byte) { return of_bytes_[byte] != kNoToken; };
    bool unknown_waits = false;
    for (std::size_t next = 0; next < word.size();) {
      const std::size_t at = next;
      const char32_t character = next_character(word, next);
      const std::string_view bytes = word.substr(at, next - at);
      const Token token =
          character < of_first_characters_.size() ? of_first_characters_[character] : find(bytes);
      if (token != kNoToken) {
        if (std::exchange(unknown_waits, false)) tokens.push_back(unknown_);
        tokens.push_back(token);
      } else if (std::ranges::all_of(bytes, has_token)) {
        for (const unsigned char byte : bytes) tokens.push_back(of_bytes_[byte]);
      } else if (unknown_ != kNoToken) {
        if (std::exchange(unknown_waits, true) && !fuses_unknown_) tokens.push_back(unknown_);
      }
    }
    if (unknown_waits) tokens.push_back(unknown_);
  }

  const Vocabulary& vocabulary_;
  Merges merges_;
  bool fuses_unknown_;
  bool prefers_whole_words_;
  Token unknown_ = kNoToken;
  std::array<Token, 256> of_bytes_{};
  std::array<Token, 512> of_first_characters_{};  // These cover GPT-2's alphabet, and save a hash for each.
};

}  // namespace

std::unique_ptr<WordModel> make_bpe(const Section& model, const Vocabulary& vocabulary) {
  check_options(model);
  return std::make_unique<Bpe>(model, vocabulary);
}

}  // namespace abft::tokens
