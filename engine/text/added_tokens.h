#pragma once

#include <bitset>
#include <map>

#include "engine/text/normalizer.h"
#include "engine/text/vocabulary.h"

// The file's "added_tokens", such as "<|endoftext|>". They are found in the text before it is cut into words.
namespace abft::tokens {

struct AddedToken {
  std::string content;
  bool is_normalized = false;  // It is looked for after the normalizer, not before.
  bool is_single_word = false;
  bool takes_spaces_before = false;
  bool takes_spaces_after = false;
};
using AddedTokens = std::map<Token, AddedToken>;

// Like `tokenizers`, this disregards the ids in the list. A token has its id from the vocabulary, or else the
// next after it.
AddedTokens read_added_tokens(const Section& file, const Vocabulary& vocabulary);

class AddedTokenFinder {
 public:
  // `starts_text` says that the stretch is at the very start of the text that was given.
  using StretchSink = std::function<void(std::string_view stretch, bool starts_text)>;

  // The first finds the tokens that belong before the normalizer, and the second those that belong after it.
  static AddedTokenFinder for_raw_text(const AddedTokens& added);
  static AddedTokenFinder for_normalized_text(const AddedTokens& added, const Normalizer& normalizer);

  // Appends the added tokens in `text`, and in between hands over the stretches that are not empty.
  void split(std::string_view text, std::vector<Token>& tokens, const StretchSink& sink) const;

 private:
  using Entry = AddedTokens::value_type;
  struct Node {
    std::map<char, std::size_t> children;
    const Entry* entry = nullptr;
  };
  struct Match {
    std::size_t length = 0;
    const Entry* entry = nullptr;
  };

  void insert(std::string_view content, const Entry& entry);
  Match longest_match(std::string_view text) const;

  std::vector<Node> trie_{1};
  std::bitset<256> first_bytes_;
};

}  // namespace abft::tokens
