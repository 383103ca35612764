#pragma once

#include <functional>
#include <span>

#include "engine/text/tokenizer.h"

namespace abft {

// Gives the tokens of a text that comes in parts, as if it had been tokenised whole. The text is only cut
// before white space, and only where the words around the cut get the same tokens with and without it.
class TokenStream {
 public:
  using Sink = std::function<void(std::span<const Token>)>;

  // It waits for `stride` bytes before it looks for a cut.
  TokenStream(const Tokenizer& tokenizer, Sink sink, std::size_t stride = std::size_t{1} << 18)
      : tokenizer_(tokenizer), sink_(std::move(sink)), stride_(stride), next_try_(stride) {}

  void add(std::string_view part);
  void finish() { emit_until(text_.size()); }

 private:
  std::size_t space_before(std::size_t place) const;
  bool try_cut_at(std::size_t cut);
  void emit_until(std::size_t end);

  const Tokenizer& tokenizer_;
  Sink sink_;
  std::size_t stride_;
  std::size_t next_try_;
  std::string text_;             // A few words that are done, and then the rest.
  std::size_t tokens_done_ = 0;  // Of those words. They lead the rest, so that it gets no start of its own.
  std::uint64_t bytes_dropped_ = 0;
};

}  // namespace abft
