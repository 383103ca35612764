#include "engine/common/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace abft {
namespace {

std::string with_short_exponent(std::string text) {
  const auto mark = text.find('e');
  if (mark == std::string::npos) return text;
  return text.substr(0, mark + 1) + std::to_string(std::stoi(text.substr(mark + 1)));
}

bool is_too_small_for_percent(double fraction) { return fraction != 0 && std::abs(fraction) < 1e-3; }

std::string scientific_text(double value) {
  return value == 0 ? "0" : with_short_exponent(fmt::format("{:.1e}", value));
}

}  // namespace

std::string capitalised(std::string_view word) {
  std::string text(word);
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view trim(std::string_view text) {
  for (bool trimmed = true; trimmed;) {
    const auto before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
    trimmed = text.size() < before;
  }
  return text;
}

std::optional<double> to_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string exact_text(double value) { return with_short_exponent(fmt::format("{}", value)); }

std::string rounded_text(double value, int digits) {
  return with_short_exponent(fmt::format("{:.{}g}", value, digits));
}

std::string percent_text(double fraction, int decimals) {
  return fmt::format("{:.{}f}%", 100 * fraction, decimals);
}

std::string interval_text(double low, double high) {
  return std::isnan(low) ? "" : percent_text(low) + " to " + percent_text(high);
}

std::string rate_text(double fraction) {
  return is_too_small_for_percent(fraction) ? scientific_text(fraction) : percent_text(fraction);
}

std::string rate_interval_text(double low, double high) {
  if (!is_too_small_for_percent(std::max(-low, high))) return interval_text(low, high);
  return scientific_text(low) + " to " + scientific_text(high);
}

std::string grouped_text(unsigned long long count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string size_text(std::span<const std::int64_t> sizes) {
  return sizes.empty() ? "a scalar" : fmt::format("{}", fmt::join(sizes, "×"));
}

std::string brief_list(std::span<const std::string> items) {
  const std::size_t shown = std::min<std::size_t>(items.size(), 20);
  return fmt::format("{}{}", fmt::join(items.first(shown), ", "),
                     shown < items.size() ? fmt::format(" and {} more", items.size() - shown) : "");
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' ' || letter == 127; }, '?');
  return shown;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  return '"' + printable(text.substr(0, kLongest)) + (text.size() > kLongest ? "…\"" : "\"");
}

std::string spreadsheet_cell(std::string_view text) {
  std::string cell = printable(text);
  if (trim(cell).find_first_of("=+-@") == 0) cell.insert(0, "'");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::ostringstream quoted;
  quoted << std::quoted(cell, '"', '"');
  return quoted.str();
}

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("/._-+:").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

// Octal escapes leave no way to end the string, start a comment or form a trigraph.
std::string c_string(const std::string& text) {
  std::string literal = "\"";
  for (const unsigned char letter : text) {
    const bool plain =
        letter < 128 && (std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-');
    literal += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  return literal + '"';
}

}  // namespace abft
