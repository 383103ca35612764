#include "engine/data/token_stream.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/error.h"

namespace abft {
namespace {

constexpr std::size_t kBytesAround = 256;
constexpr std::size_t kLongestUncut = 256 << 20;

bool is_space(char letter) { return letter == ' ' || letter == '\n' || letter == '\t'; }

}  // namespace

// The last start of a run of white space up to there, or 0.
std::size_t TokenStream::space_before(std::size_t place) const {
  while (place > 0 && (!is_space(text_[place]) || is_space(text_[place - 1]))) --place;
  return place;
}

void TokenStream::emit_until(std::size_t end) {
  const auto encode = [&] { return tokenizer_.encode(std::string_view(text_).substr(0, end)); };
  const std::vector<Token> tokens =
      bytes_dropped_ == 0 ? encode() : within(fmt::format("counting from byte {}", bytes_dropped_), encode);
  sink_(std::span(tokens).subspan(std::min(tokens_done_, tokens.size())));
}

bool TokenStream::try_cut_at(std::size_t cut) {
  const std::size_t start = space_before(cut - std::min(cut, kBytesAround));
  const std::size_t end = space_before(text_.size() - 1);
  if (start == 0 || end <= cut) return false;
  std::vector<Token> lead;
  try {
    lead = tokenizer_.encode(std::string_view(text_).substr(start, cut - start));
    const std::vector<Token> across = tokenizer_.encode(std::string_view(text_).substr(start, end - start));
    if (std::ranges::mismatch(lead, across).in1 != lead.end()) return false;
  } catch (const InputError&) {
    emit_until(end);  // The same error, with its place in the whole text.
    throw;
  }
  emit_until(cut);
  text_.erase(0, start);
  bytes_dropped_ += start;
  tokens_done_ = lead.size();
  return true;
}

void TokenStream::add(std::string_view part) {
  text_ += part;
  if (text_.size() < std::max(next_try_, 4 * kBytesAround)) return;
  constexpr int kMostTries = 8;
  std::size_t cut = space_before(text_.size() - kBytesAround);
  for (int tries = 1; cut > text_.size() / 2 && tries <= kMostTries && !try_cut_at(cut); ++tries)
    cut = space_before(cut - 1);
  next_try_ = text_.size() + std::max(stride_, text_.size());
  if (text_.size() > kLongestUncut)
    throw InputError("has over 256 MiB without a space or a line end. Add some.");
}

}  // namespace abft
