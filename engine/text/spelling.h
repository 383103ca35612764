#pragma once

#include <string>
#include <string_view>

// The ways in which vocabularies spell spaces and raw bytes.
namespace abft::tokens {

// SentencePiece's stand-in for a space.
inline constexpr std::string_view kSpaceMark = "▁";

// GPT-2's alphabet has a printable character for each byte, such as "Ġ" for a space.
void append_in_byte_alphabet(std::string& spelled, std::string_view bytes);
// A token with characters from outside the alphabet stands for itself.
std::string from_byte_alphabet(std::string_view spelled);

// With byte fallback, the token for a byte has a name such as "<0x0A>".
std::string byte_token_name(unsigned char byte);

// `from` must not be empty.
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

}  // namespace abft::tokens
