#pragma once

#include <span>

#include "engine/text/vocabulary.h"

namespace abft::tokens {

// BPE's list of the pairs of tokens that merge. A pair's rank is its place in the list.
class Merges {
 public:
  // Each entry is "left right" or ["left", "right"].
  Merges(const Json& list, const Vocabulary& vocabulary);

  // Merges the leftmost pair of the lowest rank until none is left. The result is at the front of `word`, and
  // its length is returned.
  std::size_t apply(std::span<Token> word) const;

 private:
  static constexpr std::uint32_t kNoRank = UINT32_MAX;

  std::uint32_t rank_of(Token left, Token right) const;
  std::size_t apply_by_scanning(std::span<Token> word) const;
  std::size_t apply_by_queue(std::span<Token> word) const;

  std::unordered_map<std::uint64_t, std::uint32_t> ranks_;
  std::vector<Token> results_;  // By rank.
};

}  // namespace abft::tokens
