// WordPiece takes the longest token that fits, again and again. If none fits, the whole word is unknown.
#include "engine/text/unicode.h"
#include "engine/text/word_model.h"

namespace abft::tokens {
namespace {

// The work for each character grows with the length of a word, and so with these.
constexpr std::size_t kLongestWordAllowed = 1000;
constexpr std::size_t kLongestPrefix = 16;

class WordPiece final : public WordModel {
 public:
  WordPiece(const Section& model, const Vocabulary& vocabulary)
      : vocabulary_(vocabulary),
        unknown_(vocabulary.require(model.text("unk_token"), "the unk_token")),
        prefix_(model.text("continuing_subword_prefix")),
        longest_word_(model.count("max_input_chars_per_word", 100)) {
    model.allow_only({"vocab", "unk_token", "continuing_subword_prefix", "max_input_chars_per_word"});
    if (longest_word_ > kLongestWordAllowed) model.refuse_option("max_input_chars_per_word");
    if (prefix_.size() > kLongestPrefix) model.refuse_option("continuing_subword_prefix");
  }

  void append_tokens(std::string_view word, std::vector<Token>& tokens) const override {
    const std::size_t before = tokens.size();
    if (!is_too_long(word) && append_parts(word, tokens)) return;
    tokens.resize(before);
    tokens.push_back(unknown_);
  }

  std::string piece(std::string_view spelling) const override {
    return spelling.starts_with(prefix_) ? std::string(spelling.substr(prefix_.size()))
                                         : ' ' + std::string(spelling);
  }

 private:
  bool is_too_long(std::string_view word) const {
    if (word.size() <= longest_word_) return false;
    std::size_t at = 0;
    for (std::size_t count = 0; count < longest_word_ && at < word.size(); ++count) next_character(word, at);
    return at < word.size();
  }

  bool append_parts(std::string_view word, std::vector<Token>& tokens) const {
    std::string candidate;
    for (std::string_view prefix; !word.empty(); prefix = prefix_) {
      // A candidate that ends inside a character matches nothing, so it is safe to shorten it by bytes.
      candidate.assign(prefix).append(word.substr(0, vocabulary_.longest_spelling()));
      std::optional<Token> token;
      for (; candidate.size() > prefix.size(); candidate.pop_back()) {
        token = vocabulary_.find(candidate);
        if (token) break;
      }
      if (!token) return false;
      tokens.push_back(*token);
      word.remove_prefix(candidate.size() - prefix.size());
    }
    return true;
  }

  const Vocabulary& vocabulary_;
  Token unknown_;
  std::string prefix_;
  std::size_t longest_word_;  // In characters.
};

}  // namespace

std::unique_ptr<WordModel> make_word_piece(const Section& model, const Vocabulary& vocabulary) {
  return std::make_unique<WordPiece>(model, vocabulary);
}

}  // namespace abft::tokens
