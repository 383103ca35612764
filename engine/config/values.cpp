#include "engine/config/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/common/error.h"
#include "engine/common/text.h"

namespace abft {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view what, std::string_view remedy) {
  throw InputError(fmt::format("{} is not {}. Give {}.", in_quotes(text), what, remedy));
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

Method parse_method(std::string_view text) {
  for (const Method method : kMethods) {
    if (as_name(text) == text_of(method)) return method;
  }
  refuse(text, "a method", "none, accurate, block-accurate, approx or block-approx");
}

Uncorrectable parse_uncorrectable(std::string_view text) {
  for (const Uncorrectable action : {Uncorrectable::ignore, Uncorrectable::zero}) {
    if (as_name(text) == text_of(action)) return action;
  }
  refuse(text, "a way to treat uncorrectable errors", "ignore or zero");
}

NumberFormat parse_format(std::string_view text) {
  const std::string name = as_name(text);
  if (name == "fp32") return {};
  for (int bits = 2; bits <= 32; ++bits) {
    for (int fraction = 0; fraction < bits; ++fraction) {
      const NumberFormat format = NumberFormat::fixed(bits - fraction, fraction);
      if (name == text_of(format)) return format;
    }
  }
  refuse(text, "a number format", "fp32, or qI.F with I ≥ 1 and 2 to 32 bits in all, such as q8.8");
}

std::string text_of(Threshold threshold) {
  return exact_text(threshold.value) + (threshold.in_sigma ? "sigma" : "");
}

std::string text_of(Method method) {
  constexpr std::array kNames{"none", "accurate", "block-accurate", "approx", "block-approx"};
  return kNames.at(static_cast<std::size_t>(method));
}

std::string text_of(Uncorrectable action) { return action == Uncorrectable::zero ? "zero" : "ignore"; }

std::string text_of(NumberFormat format) {
  if (!format.fixed_point) return "fp32";
  return fmt::format("q{}.{}", format.bits - format.fraction_bits, format.fraction_bits);
}

}  // namespace abft
