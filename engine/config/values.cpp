#include "engine/config/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <ranges>
#include <vector>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

constexpr auto kEffectNames = std::to_array<std::string_view>({"flip", "stuck-at-0", "stuck-at-1"});
constexpr std::array kBitParts{std::pair{"sign", &BitChoice::sign},
                               std::pair{"exponent", &BitChoice::exponent},
                               std::pair{"mantissa", &BitChoice::mantissa}};

[[noreturn]] void refuse(std::string_view text, std::string_view what, std::string_view remedy) {
  throw InputError(fmt::format("{} is not {}. Give {}.", in_quotes(text), what, remedy));
}

template <class Value, std::size_t Size>
std::string name_of_value(const std::array<Named<Value>, Size>& table, Value value) {
  return std::string(table.at(std::ranges::find(table, value, &Named<Value>::value) - table.begin()).name);
}

std::string as_name(std::string_view text) {
  std::string name = lower_case(trim(text));
  std::ranges::replace_if(name, [](char letter) { return letter == '_' || letter == ' '; }, '-');
  return name;
}

std::optional<double> number_in(std::string_view text, double lowest, double highest) {
  const auto number = to_number(text);
  if (!number || std::isnan(*number) || *number < lowest || *number > highest) return std::nullopt;
  return *number + 0.0;  // Turns −0 into 0.
}

std::optional<double> share_in(std::string_view text, double highest) {
  const std::string_view number = trim(text);
  const double whole = number.ends_with('%') ? 100 : 1;
  const auto value = number_in(number.substr(0, number.size() - (whole > 1 ? 1 : 0)), 0, whole * highest);
  return value ? std::optional(*value / whole) : std::nullopt;
}

// "7" or "0-7", either way round.
std::optional<std::uint32_t> bits_in(std::string_view word) {
  const std::size_t dash = word.find('-');
  const auto first = number_in(word.substr(0, dash), 0, 31);
  const auto last = dash == std::string_view::npos ? first : number_in(word.substr(dash + 1), 0, 31);
  if (!first || !last || *first != std::floor(*first) || *last != std::floor(*last)) return std::nullopt;
  const auto [low, high] = std::minmax({static_cast<int>(*first), static_cast<int>(*last)});
  return ~0U << low & ~0U >> (31 - high);
}

}  // namespace

std::int64_t parse_whole_number(std::string_view text, std::int64_t lowest, std::int64_t highest) {
  const auto number = number_in(text, static_cast<double>(lowest), static_cast<double>(highest));
  if (!number || *number != std::floor(*number)) {
    refuse(text, "allowed here", fmt::format("a whole number from {} to {}", lowest, highest));
  }
  return static_cast<std::int64_t>(*number);
}

std::uint64_t parse_seed(std::string_view text) {
  std::string_view digits = trim(text);
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), seed);
  if (error != std::errc() || end != digits.end())
    refuse(text, "a seed", "a whole number from 0 to 2^64 − 1");
  return seed;
}

double parse_ber(std::string_view text) {
  const auto ber = number_in(text, 0, kHighestBer);
  if (!ber) refuse(text, "a bit error rate", "a number from 0 to 0.01, such as 2.5e-8");
  return *ber;
}

Threshold parse_threshold(std::string_view text) {
  const std::string lower = lower_case(trim(text));
  std::string_view digits = lower;
  bool in_sigma = false;
  for (const std::string_view unit : {"sigma", "σ"}) {
    if (in_sigma || !digits.ends_with(unit)) continue;
    digits.remove_suffix(unit.size());
    in_sigma = true;
  }
  const auto value = number_in(digits, 0, 1e100);
  if (!value)
    refuse(text, "a threshold", "a number from 0 to 1e100, such as 12.5, or a multiple of σ, such as 8sigma");
  return {*value, in_sigma};
}

int parse_block(std::string_view text) { return static_cast<int>(parse_whole_number(text, 0, 1'000'000)); }

std::size_t place_of_name(std::string_view text, std::span<const std::string_view> names,
                          std::string_view what) {
  const auto found = std::ranges::find(names, as_name(text));
  if (found == names.end())
    refuse(text, what, fmt::format("{} or {}", fmt::join(names.first(names.size() - 1), ", "), names.back()));
  return found - names.begin();
}

Method parse_method(std::string_view text) {
  return parse_name<Method>(text, names_in(kMethodTable), "a method");
}

Uncorrectable parse_uncorrectable(std::string_view text) {
  return parse_name<Uncorrectable>(text, names_in(kUncorrectableTable),
                                   "a way to treat uncorrectable errors");
}

NumberFormat parse_format(std::string_view text) {
  const std::string name = as_name(text);
  if (const auto* found = std::ranges::find(kNumberFormats, name, &Named<NumberFormat>::name);
      found != kNumberFormats.end())
    return found->value;
  const std::size_t dot = name.find('.');
  const auto part = [&](std::size_t from, std::size_t length) {
    return static_cast<int>(number_in(name.substr(from, length), 0, 32).value_or(0));
  };
  const NumberFormat format = dot == std::string::npos
                                  ? NumberFormat()
                                  : NumberFormat::fixed(part(1, dot - 1), part(dot + 1, name.size()));
  if (format.bits >= 2 && format.bits <= 32 && format.fraction_bits < format.bits && name == text_of(format))
    return format;
  refuse(text, "a number format",
         fmt::format("{}, or qI.F with I ≥ 1 and 2 to 32 bits in all, such as q8.8",
                     fmt::join(names_in(kNumberFormats), ", ")));
}

FaultSite parse_site(std::string_view text) {
  return kFaultSites.at(place_of_name(text, names_in(kFaultSites), "a site of faults")).value;
}

double parse_range(std::string_view text) {
  const double share = share_in(text, 1e6).value_or(0);
  if (share == 0) refuse(text, "a share of the calibrated range", "a number over 0, such as 0.6 or 1.5");
  return share;
}

FaultKind parse_fault_kind(std::string_view text) {
  const std::string name = as_name(text) == "burst" ? "burst-2" : as_name(text);
  if (const auto* found = std::ranges::find(kEffectNames, name); found != kEffectNames.end())
    return {static_cast<FaultKind::Effect>(found - kEffectNames.begin())};
  for (FaultKind burst{.width = 2}; burst.width <= 32; ++burst.width) {
    if (name == text_of(burst)) return burst;
  }
  refuse(text, "a kind of fault", "flip, stuck-at-0, stuck-at-1, or burst-N with N from 2 to 32");
}

BitChoice parse_bits(std::string_view text) {
  std::string list = lower_case(text);
  std::ranges::replace_if(list, [](char letter) { return letter == ',' || letter == ';'; }, '+');
  const auto fail = [&] {
    refuse(text, "a choice of bits", "all, sign, exponent, mantissa, or bits from 0 to 31, such as 0-7+30");
  };
  if (list.empty()) fail();
  BitChoice choice{0};
  for (const auto part : std::views::split(list, '+')) {
    const std::string_view word = trim({part.begin(), part.end()});
    const auto* named =
        std::ranges::find(kBitParts, word, [](const auto& one) { return std::string_view(one.first); });
    if (named != kBitParts.end()) {
      choice.*named->second = true;
    } else if (const auto bits = word == "all" ? ~0U : bits_in(word)) {
      choice.listed |= *bits;
    } else {
      fail();
    }
  }
  return choice.listed == ~0U ? BitChoice() : choice;
}

double parse_share(std::string_view text) {
  const double share = share_in(text, 1).value_or(1);
  if (share == 1) refuse(text, "a share from 0 to under 1", "one such as 0.01 or 1%");
  return share;
}

double parse_overhead(std::string_view text) {
  const double share = share_in(text, 10).value_or(-1);
  if (share < 0) refuse(text, "an overhead", "a share from 0 to 10, such as 0.05 or 5%");
  return share;
}

double parse_margin(std::string_view text) {
  const double margin = share_in(text, 0.5).value_or(0);
  if (margin == 0) refuse(text, "a margin", "a share over 0 and up to 0.5, such as 0.01 or 1%");
  return margin;
}

std::string text_of(Threshold threshold) {
  return exact_text(threshold.value) + (threshold.in_sigma ? "sigma" : "");
}

std::string text_of(Method method) { return std::string(info_of(method).name); }
std::string text_of(Uncorrectable action) { return std::string(info_of(action).name); }
std::string text_of(FaultSite site) { return name_of_value(kFaultSites, site); }

std::string text_of(NumberFormat format) {
  if (!format.is_fixed_point()) return name_of_value(kNumberFormats, format);
  return fmt::format("q{}.{}", format.bits - format.fraction_bits, format.fraction_bits);
}

std::string text_of(FaultKind kind) {
  return kind.width > 1 ? fmt::format("burst-{}", kind.width) : name_in(kEffectNames, kind.effect);
}

std::string text_of(BitChoice bits) {
  if (bits == BitChoice()) return "all";
  std::vector<std::string> parts;
  for (const auto& [name, member] : kBitParts) {
    if (bits.*member) parts.emplace_back(name);
  }
  for (Count rest = bits.listed; rest != 0;) {
    const int first = std::countr_zero(rest);
    const int end = first + std::countr_one(rest >> first);
    parts.push_back(end == first + 1 ? std::to_string(first) : fmt::format("{}-{}", first, end - 1));
    rest = rest >> end << end;
  }
  return fmt::format("{}", fmt::join(parts, "+"));
}

}  // namespace abft
