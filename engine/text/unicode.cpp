#include "engine/text/unicode.h"

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>

#include "engine/common/error.h"

namespace abft::tokens {
namespace {

// The versions of Unicode from which `tokenizers` has BERT's classes and the normal forms.
constexpr std::uint8_t kVersionOfClasses = 8;
constexpr std::uint8_t kVersionOfNormalForms = 9;

bool existed_in(std::uint8_t version, char32_t character) {
  UVersionInfo age;
  u_charAge(character, age);
  return age[0] <= version;
}

std::uint32_t category_mask(char32_t character) { return U_GET_GC_MASK(character); }

// Judges by the old version, since which six characters have moved into or out of BERT's classes.
bool was_in_category(std::uint32_t mask, char32_t character) {
  switch (character) {
    case 0x166D:
    case 0x111C9:
      return (mask & U_GC_PO_MASK) != 0;
    case 0x1734:
      return (mask & U_GC_MN_MASK) != 0;
    case 0x1885:
    case 0x1886:
      return (mask & U_GC_LO_MASK) != 0;
    case 0xA9BD:
      return (mask & U_GC_MC_MASK) != 0;
    default:
      return (category_mask(character) & mask) != 0 && existed_in(kVersionOfClasses, character);
  }
}

const UNormalizer2* canonical_tables() {
  static const UNormalizer2* const tables = [] {
    UErrorCode status = U_ZERO_ERROR;
    const UNormalizer2* found = unorm2_getNFCInstance(&status);
    if (U_FAILURE(status)) throw std::runtime_error(fmt::format("ICU cannot start: {}", u_errorName(status)));
    return found;
  }();
  return tables;
}

int combining_class(char32_t character) {
  const int found = character < 0x300 ? 0 : u_getCombiningClass(character);
  return found != 0 && existed_in(kVersionOfNormalForms, character) ? found : 0;
}

void append_decomposed(std::u32string& characters, char32_t character) {
  std::array<UChar, 32> parts;
  UErrorCode status = U_ZERO_ERROR;
  const int length = character < 0xC0 ? -1
                                      : unorm2_getDecomposition(canonical_tables(), character, parts.data(),
                                                                parts.size(), &status);
  if (length < 0 || !existed_in(kVersionOfNormalForms, character)) {
    characters += character;
    return;
  }
  for (int at = 0; at < length;) {
    UChar32 part = 0;
    U16_NEXT_UNSAFE(parts, at, part);
    characters += static_cast<char32_t>(part);
  }
}

// ICU's own normaliser sorts marks by insertion, which takes quadratic time on a long run of them.
std::u32string decomposed(std::string_view text) {
  std::u32string characters;
  for (std::size_t at = 0; at < text.size();) append_decomposed(characters, next_character(text, at));
  for (auto end = characters.begin(); end != characters.end();) {
    const auto marks = std::find_if(end, characters.end(), combining_class);
    end = std::find_if_not(marks, characters.end(), combining_class);
    if (end - marks > 1) std::ranges::stable_sort(marks, end, {}, combining_class);
  }
  return characters;
}

std::string to_utf8(std::u32string_view characters) {
  std::string text;
  for (const char32_t character : characters) append_character(text, character);
  return text;
}

}  // namespace

void require_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const char* start = text.data() + at;
    const int available = static_cast<int>(std::min<std::size_t>(text.size() - at, U8_MAX_LENGTH));
    int length = 0;
    UChar32 character = 0;
    U8_NEXT(start, length, available, character);  // NOLINT(bugprone-inc-dec-in-conditions)
    if (character < 0)
      throw InputError(fmt::format("is not valid UTF-8 at byte offset {}. Save it as UTF-8.", at));
    at += length;
  }
}

char32_t next_character(std::string_view text, std::size_t& at) {
  UChar32 character = 0;
  U8_NEXT_UNSAFE(text, at, character);
  return character;
}

char32_t previous_character(std::string_view text, std::size_t& at) {
  U8_BACK_1_UNSAFE(text, at);
  std::size_t start = at;
  return next_character(text, start);
}

void append_character(std::string& text, char32_t character) {
  std::array<char, U8_MAX_LENGTH> bytes;
  std::size_t length = 0;
  U8_APPEND_UNSAFE(bytes, length, character);
  for (std::size_t at = 0; at < length; ++at) text += bytes[at];
}

bool is_space(char32_t character) {
  if (character < 0x80) return character == ' ' || (character >= '\t' && character <= '\r');
  return u_isUWhiteSpace(character);
}

bool is_number(char32_t character) { return (category_mask(character) & U_GC_N_MASK) != 0; }

bool is_word_character(char32_t character) {
  return u_isUAlphabetic(character) || u_hasBinaryProperty(character, UCHAR_JOIN_CONTROL) ||
         (category_mask(character) & (U_GC_M_MASK | U_GC_ND_MASK | U_GC_PC_MASK)) != 0;
}

bool is_punctuation(char32_t character) {
  return was_in_category(character < 0x80 ? U_GC_P_MASK | U_GC_S_MASK : U_GC_P_MASK, character);
}

bool is_invisible(char32_t character) {
  if (character == '\t' || character == '\n' || character == '\r') return false;
  return character == 0xFFFD || was_in_category(U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK, character);
}

bool is_accent(char32_t character) { return was_in_category(U_GC_MN_MASK, character); }

bool is_chinese(char32_t character) {
  // The gap before 2B920 is not in Unicode's blocks, but it is in `tokenizers`.
  const auto between = [&](char32_t first, char32_t last) { return character >= first && character <= last; };
  return between(0x3400, 0x4DBF) || between(0x4E00, 0x9FFF) || between(0xF900, 0xFAFF) ||
         between(0x20000, 0x2A6DF) || between(0x2A700, 0x2B81F) || between(0x2B920, 0x2CEAF) ||
         between(0x2F800, 0x2FA1F);
}

std::string to_lower(std::string_view text) {
  std::string lower;
  for (std::size_t at = 0; at < text.size();) {
    const char32_t character = next_character(text, at);
    append_character(lower, u_tolower(character));
    if (character == U'İ') append_character(lower, 0x307);  // No other character becomes two.
  }
  return lower;
}

std::string to_nfd(std::string_view text) { return to_utf8(decomposed(text)); }

std::string to_nfc(std::string_view text) {
  std::u32string composed;
  std::size_t base = std::u32string::npos;
  for (const char32_t character : decomposed(text)) {
    const int own_class = combining_class(character);
    const bool reaches_base = character >= 0x300 && base != std::u32string::npos &&
                              (base + 1 == composed.size() || combining_class(composed.back()) < own_class);
    const UChar32 pair =
        reaches_base ? unorm2_composePair(canonical_tables(), composed[base], character) : -1;
    if (pair >= 0 && existed_in(kVersionOfNormalForms, pair)) {
      composed[base] = pair;
      continue;
    }
    if (own_class == 0) base = composed.size();
    composed += character;
  }
  return to_utf8(composed);
}

}  // namespace abft::tokens
