#include "engine/text/added_tokens.h"

#include <fmt/format.h>

#include "engine/common/text.h"
#include "engine/text/unicode.h"

namespace abft::tokens {
namespace {

// The first bounds the work for each byte of text, and the second the memory of the trie.
constexpr std::size_t kLongestContent = 256;
constexpr std::size_t kMostNodes = 1 << 21;

bool stands_alone(std::string_view text, std::size_t start, std::size_t end) {
  return (start == 0 || !is_word_character(previous_character(text, start))) &&
         (end == text.size() || !is_word_character(next_character(text, end)));
}

std::size_t start_of_spaces(std::string_view text, std::size_t end, std::size_t earliest) {
  for (std::size_t at = end; at > earliest && is_space(previous_character(text, at));) end = at;
  return std::max(end, earliest);
}

std::size_t end_of_spaces(std::string_view text, std::size_t start) {
  for (std::size_t at = start; at < text.size() && is_space(next_character(text, at));) start = at;
  return start;
}

}  // namespace

AddedTokens read_added_tokens(const Section& file, const Vocabulary& vocabulary) {
  AddedTokens added;
  if (!file.has("added_tokens")) return added;
  std::map<std::string, Token> new_ids;
  for (const Json& json : file.list("added_tokens")) {
    const Section entry(json, "added token");
    entry.allow_only({"id", "content", "special", "normalized", "single_word", "lstrip", "rstrip"});
    const std::string content = entry.text("content");
    if (content.empty()) continue;
    std::optional<Token> id = vocabulary.find(content);
    if (!id) {
      id = new_ids.try_emplace(content, to_token(vocabulary.count() + new_ids.size())).first->second;
      if (!vocabulary.spelling(*id).empty())
        fail_as_malformed(fmt::format("the added token {} would share the id {}", in_quotes(content), *id));
    }
    added[*id] = {content, entry.flag("normalized", !entry.flag("special", false)),
                  entry.flag("single_word", false), entry.flag("lstrip", false), entry.flag("rstrip", false)};
  }
  return added;
}

AddedTokenFinder AddedTokenFinder::for_raw_text(const AddedTokens& added) {
  AddedTokenFinder finder;
  for (const Entry& entry : added)
    if (!entry.second.is_normalized) finder.insert(entry.second.content, entry);
  return finder;
}

AddedTokenFinder AddedTokenFinder::for_normalized_text(const AddedTokens& added,
                                                       const Normalizer& normalizer) {
  AddedTokenFinder finder;
  for (const Entry& entry : added)
    if (entry.second.is_normalized) finder.insert(normalizer.normalized(entry.second.content), entry);
  return finder;
}

void AddedTokenFinder::insert(std::string_view content, const Entry& entry) {
  const auto refuse = [&](std::string_view fault) {
    fail_as_unsupported(fmt::format("an added token, {}, {}", in_quotes(entry.second.content), fault));
  };
  if (content.empty()) refuse("that the normalizer removes");
  if (content.size() > kLongestContent) refuse(fmt::format("of more than {} bytes", kLongestContent));
  if (trie_.size() > kMostNodes) refuse("after 2 MiB of others");
  std::size_t node = 0;
  for (const char byte : content) {
    node = trie_[node].children.try_emplace(byte, trie_.size()).first->second;
    if (node == trie_.size()) trie_.emplace_back();
  }
  // Which of the two `tokenizers` would choose is not defined.
  if (trie_[node].entry) refuse("that the normalizer makes equal to another");
  trie_[node].entry = &entry;
  first_bytes_.set(static_cast<unsigned char>(content.front()));
}

AddedTokenFinder::Match AddedTokenFinder::longest_match(std::string_view text) const {
  Match match;
  const Node* node = &trie_.front();
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto child = node->children.find(text[at]);
    if (child == node->children.end()) break;
    node = &trie_[child->second];
    if (node->entry) match = {at + 1, node->entry};
  }
  return match;
}

void AddedTokenFinder::split(std::string_view text, std::vector<Token>& tokens,
                             const StretchSink& sink) const {
  std::size_t done = 0;
  std::size_t spaces_end = 0;  // Kept so that tokens inside a long run of spaces do not each walk over it.
  for (std::size_t at = 0; at < text.size();) {
    const bool may_start = first_bytes_[static_cast<unsigned char>(text[at])];
    const Match match = may_start ? longest_match(text.substr(at)) : Match();
    std::size_t start = at;
    at += std::max<std::size_t>(match.length, 1);
    if (!match.entry) continue;
    const auto& [id, token] = *match.entry;
    if (token.is_single_word && !stands_alone(text, start, at)) continue;
    if (token.takes_spaces_before) start = start_of_spaces(text, start, done);
    if (token.takes_spaces_after) spaces_end = end_of_spaces(text, std::max(at, spaces_end));
    if (start > done) sink(text.substr(done, start - done), done == 0);
    done = token.takes_spaces_after ? spaces_end : at;
    if (start < done) tokens.push_back(id);
  }
  if (done < text.size()) sink(text.substr(done), done == 0);
}

}  // namespace abft::tokens
