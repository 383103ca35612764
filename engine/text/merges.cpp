#include "engine/text/merges.h"

#include <algorithm>
#include <array>
#include <map>
#include <queue>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft::tokens {
namespace {

// Scanning takes quadratic time but allocates nothing, so it is the faster way for ordinary words.
constexpr std::size_t kLongestScannedWord = 128;

std::uint64_t pair_key(Token left, Token right) { return std::uint64_t{kMostTokens} * left + right; }

std::pair<std::string_view, std::string_view> halves_of(const Json& merge) {
  const auto view = [](const Json& text) -> std::string_view { return text.get_ref<const std::string&>(); };
  if (merge.is_array() && merge.size() == 2 && merge[0].is_string() && merge[1].is_string())
    return {view(merge[0]), view(merge[1])};
  const std::string_view text = merge.is_string() ? view(merge) : "";
  if (std::ranges::count(text, ' ') != 1)
    fail_as_malformed("the merge " + printable(json_line(merge)).substr(0, 200) + " is not two tokens");
  return {text.substr(0, text.find(' ')), text.substr(text.find(' ') + 1)};
}

// Gives out pairs by rank and then by position. One heap for a word of megabytes would miss the cache at
// every step, so each rank has a list that is sorted when its turn comes.
class PairQueue {
 public:
  using Entry = std::pair<std::uint32_t, std::uint32_t>;  // A rank and a position.

  bool empty() const { return current_.empty() && overtaking_.empty() && later_.empty(); }

  void push(std::uint32_t rank, std::uint32_t position) {
    rank < first_later_rank_ ? overtaking_.emplace(rank, position) : later_[rank].push_back(position);
  }

  Entry pop() {
    if (current_.empty() && overtaking_.empty()) {
      auto next = later_.extract(later_.begin());
      first_later_rank_ = next.key() + 1;
      current_ = std::move(next.mapped());
      std::ranges::stable_sort(current_, std::greater());
    }
    if (!current_.empty()) {
      const Entry entry{first_later_rank_ - 1, current_.back()};
      if (overtaking_.empty() || entry < overtaking_.top()) {
        current_.pop_back();
        return entry;
      }
    }
    const Entry entry = overtaking_.top();
    overtaking_.pop();
    return entry;
  }

 private:
  std::uint32_t first_later_rank_ = 0;
  std::vector<std::uint32_t> current_;  // The positions for the rank before that one, the leftmost last.
  std::map<std::uint32_t, std::vector<std::uint32_t>> later_;
  // A merge can make a pair whose rank has had its turn, as in lists converted from SentencePiece.
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> overtaking_;
};

}  // namespace

Merges::Merges(const Json& list, const Vocabulary& vocabulary) {
  ranks_.reserve(2 * list.size());
  std::string joined;
  for (const Json& merge : list) {
    if (merge.is_string() && merge.get_ref<const std::string&>().starts_with("#version")) continue;
    const auto [left, right] = halves_of(merge);
    const Token first = vocabulary.require(left, "a merge");
    const Token second = vocabulary.require(right, "a merge");
    ranks_[pair_key(first, second)] = results_.size();
    results_.push_back(vocabulary.require(joined.assign(left).append(right), "a merge"));
  }
}

std::uint32_t Merges::rank_of(Token left, Token right) const {
  const auto found = ranks_.find(pair_key(left, right));
  return found == ranks_.end() ? kNoRank : found->second;
}

std::size_t Merges::apply(std::span<Token> word) const {
  if (word.size() < 2) return word.size();
  return word.size() <= kLongestScannedWord ? apply_by_scanning(word) : apply_by_queue(word);
}

std::size_t Merges::apply_by_scanning(std::span<Token> word) const {
  std::array<std::uint32_t, kLongestScannedWord> ranks;  // Of each token with the next.
  std::size_t length = word.size();
  const auto rank_at = [&](std::size_t at) {
    return at + 1 < length ? rank_of(word[at], word[at + 1]) : kNoRank;
  };
  for (std::size_t at = 0; at < length; ++at) ranks[at] = rank_at(at);
  while (true) {
    const std::size_t best = std::min_element(ranks.begin(), ranks.begin() + length) - ranks.begin();
    if (ranks[best] == kNoRank) return length;
    word[best] = results_[ranks[best]];
    --length;
    for (std::size_t at = best + 1; at < length; ++at) {
      word[at] = word[at + 1];
      ranks[at] = ranks[at + 1];
    }
    ranks[best] = rank_at(best);
    if (best > 0) ranks[best - 1] = rank_at(best - 1);
  }
}

std::size_t Merges::apply_by_queue(std::span<Token> word) const {
  if (word.size() >= UINT32_MAX)
    throw InputError("has a word of 4 GiB or more. Split it into smaller texts.");
  // The tokens stay in place and form a linked list. A position past the word means that there is no
  // neighbour.
  struct Link {
    std::uint32_t previous;
    std::uint32_t next;
    std::uint32_t rank;  // Of this token with the next.
  };
  std::vector<Link> links(word.size());
  PairQueue queue;
  const auto update_rank = [&](std::uint32_t at) {
    Link& link = links[at];
    link.rank = link.next < word.size() ? rank_of(word[at], word[link.next]) : kNoRank;
    if (link.rank != kNoRank) queue.push(link.rank, at);
  };
  for (std::uint32_t at = 0; at < word.size(); ++at) {
    links[at] = {at - 1, at + 1, kNoRank};
    update_rank(at);
  }
  while (!queue.empty()) {
    const auto [rank, at] = queue.pop();
    Link& link = links[at];
    if (link.rank != rank) continue;  // One of the two has merged with something else since.
    word[at] = results_[rank];
    links[link.next].rank = kNoRank;
    link.next = links[link.next].next;
    if (link.next < word.size()) links[link.next].previous = at;
    update_rank(at);
    if (link.previous < word.size()) update_rank(link.previous);
  }
  std::size_t length = 0;
  for (std::uint32_t at = 0; at < word.size(); at = links[at].next) word[length++] = word[at];
  return length;
}

}  // namespace abft::tokens
