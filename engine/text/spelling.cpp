#include "engine/text/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/text/unicode.h"

namespace abft::tokens {
namespace {

// Printable bytes keep their Latin-1 character, and the others are numbered from U+0100 on.
constexpr std::array<char32_t, 256> kAlphabet = [] {
  std::array<char32_t, 256> alphabet{};
  char32_t spare = 0x100;
  for (char32_t byte = 0; byte < alphabet.size(); ++byte) {
    const bool is_printable = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    alphabet[byte] = is_printable ? byte : spare++;
  }
  return alphabet;
}();

}  // namespace

void append_in_byte_alphabet(std::string& spelled, std::string_view bytes) {
  for (const unsigned char byte : bytes) append_character(spelled, kAlphabet[byte]);
}

std::string from_byte_alphabet(std::string_view spelled) {
  std::string bytes;
  for (std::size_t at = 0; at < spelled.size();) {
    const auto found = std::ranges::find(kAlphabet, next_character(spelled, at));
    if (found == kAlphabet.end()) return std::string(spelled);
    bytes += static_cast<char>(found - kAlphabet.begin());
  }
  return bytes;
}

std::string byte_token_name(unsigned char byte) { return fmt::format("<0x{:02X}>", byte); }

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t found = text.find(from); found != text.npos; found = text.find(from)) {
    result.append(text.substr(0, found)).append(to);
    text.remove_prefix(found + from.size());
  }
  return result.append(text);
}

}  // namespace abft::tokens
