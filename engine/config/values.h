#pragma once

#include <string>
#include <string_view>

#include "engine/abft/settings.h"

// The text form of each setting, the same in files, on the command line and in the window.
namespace abft {

inline constexpr double kHighestBer = 1e-2;

std::int64_t parse_whole_number(std::string_view text, std::int64_t lowest, std::int64_t highest);
std::uint64_t parse_seed(std::string_view text);
double parse_ber(std::string_view text);
Threshold parse_threshold(std::string_view text);
int parse_block(std::string_view text);
Method parse_method(std::string_view text);
Uncorrectable parse_uncorrectable(std::string_view text);
NumberFormat parse_format(std::string_view text);

std::string text_of(Threshold threshold);
std::string text_of(Method method);
std::string text_of(Uncorrectable action);
std::string text_of(NumberFormat format);

}  // namespace abft
