#pragma once

#include <string>
#include <string_view>

#include "engine/protection/settings.h"

// The text form of each setting, the same in files, on the command line and in the window.
namespace abft {

inline constexpr double kHighestBer = 1e-2;

template <class Table>
constexpr auto names_in(const Table& table) {
  std::array<std::string_view, std::tuple_size_v<Table>> names;
  for (std::size_t row = 0; row < names.size(); ++row) names.at(row) = table.at(row).name;
  return names;
}

// In the order of their enumerations.
inline constexpr auto kStagesNames = std::to_array<std::string_view>({"both", "range", "checksums"});
inline constexpr auto kChecksNames = std::to_array<std::string_view>({"reliable", "faulty"});

// In any case, and with spaces or underscores for hyphens.
std::size_t place_of_name(std::string_view text, std::span<const std::string_view> names,
                          std::string_view what);

template <class Value>
Value parse_name(std::string_view text, std::span<const std::string_view> names, std::string_view what) {
  return static_cast<Value>(place_of_name(text, names, what));
}

template <class Value>
std::string name_in(std::span<const std::string_view> names, Value value) {
  return std::string(names[static_cast<std::size_t>(value)]);
}

std::int64_t parse_whole_number(std::string_view text, std::int64_t lowest, std::int64_t highest);
std::uint64_t parse_seed(std::string_view text);
double parse_ber(std::string_view text);
Threshold parse_threshold(std::string_view text);
int parse_block(std::string_view text);
Method parse_method(std::string_view text);
Uncorrectable parse_uncorrectable(std::string_view text);
NumberFormat parse_format(std::string_view text);
FaultSite parse_site(std::string_view text);
double parse_range(std::string_view text);
FaultKind parse_fault_kind(std::string_view text);
BitChoice parse_bits(std::string_view text);

// A fraction such as "0.01", or a percentage such as "1%", from 0 to under 1.
double parse_share(std::string_view text);
double parse_overhead(std::string_view text);
double parse_margin(std::string_view text);

std::string text_of(Threshold threshold);
std::string text_of(Method method);
std::string text_of(Uncorrectable action);
std::string text_of(NumberFormat format);
std::string text_of(FaultSite site);
std::string text_of(FaultKind kind);
std::string text_of(BitChoice bits);

}  // namespace abft
