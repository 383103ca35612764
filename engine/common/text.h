#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Formats numbers and users' text for messages, tables, CSV and shells.
namespace abft {

std::string lower_case(std::string_view text);
std::string capitalised(std::string_view word);
std::string_view trim(std::string_view text);

// The whole text as one number, or nothing.
std::optional<double> to_number(std::string_view text);

// The shortest text that reads back as the same number, with "1e-8" for "1e-08".
std::string exact_text(double value);
std::string rounded_text(double value, int digits = 3);
std::string percent_text(double fraction, int decimals = 2);
std::string interval_text(double low, double high);  // "90.12% to 92.34%", or "" for NaN

// A percentage, or "2.9e-4" where one would hide the value.
std::string rate_text(double fraction);
std::string rate_interval_text(double low, double high);  // Both ends in one notation.

std::string grouped_text(unsigned long long count);          // "12,345"
std::string size_text(std::span<const std::int64_t> sizes);  // "3×32×32"

std::string brief_list(std::span<const std::string> items);  // The first 20, and how many more there are.

// User text for a message: in quotes, cut short, and without control characters.
std::string in_quotes(std::string_view text);
std::string printable(std::string_view text);
std::string shell_word(std::string_view text);
std::string c_string(const std::string& text);  // A literal, for C and SystemVerilog.

// Quoted where need be, and never what a spreadsheet would take for a formula.
std::string spreadsheet_cell(std::string_view text);

}  // namespace abft
