#pragma once

#include <string>
#include <string_view>

// Reads UTF-8, and classifies and normalises characters as the `tokenizers` library does. Some of that
// library's tables stopped at an old version of Unicode, so those here leave newer characters out too.
namespace abft::tokens {

// Throws an InputError that gives the offset of the first bad byte. All else here needs valid UTF-8.
void require_utf8(std::string_view text);

// Reads the character that starts at `at`, and moves `at` past it.
char32_t next_character(std::string_view text, std::size_t& at);
// Reads the character that ends at `at`, and moves `at` to its start.
char32_t previous_character(std::string_view text, std::size_t& at);
void append_character(std::string& text, char32_t character);

bool is_space(char32_t character);
bool is_number(char32_t character);
bool is_word_character(char32_t character);

// These four are BERT's classes. Its punctuation includes all ASCII symbols.
bool is_punctuation(char32_t character);
bool is_invisible(char32_t character);
bool is_accent(char32_t character);
bool is_chinese(char32_t character);

// Takes each character alone, so a final Σ becomes σ.
std::string to_lower(std::string_view text);
std::string to_nfd(std::string_view text);
std::string to_nfc(std::string_view text);

}  // namespace abft::tokens
