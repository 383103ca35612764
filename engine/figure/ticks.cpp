#include "engine/figure/ticks.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/common/text.h"

namespace abft::chart {
namespace {

bool is_short(double value) { return value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e5); }

std::string with_minus(double value, const std::string& magnitude) {
  return (value < 0 ? "−" : "") + magnitude;
}

std::vector<Tick> linear_ticks(Range range, int most) {
  const double least_step = (range.high - range.low) / most;
  double step = std::pow(10, std::floor(std::log10(least_step)));
  for (int rise = 0; step < least_step; ++rise) step *= rise == 1 ? 2.5 : 2;
  std::vector<Tick> ticks;
  for (int index = 0; index <= most; ++index) {
    const double at = (std::ceil(range.low / step - 1e-9) + index) * step;
    ticks.push_back({at, number_text(at)});
  }
  return ticks;
}

std::vector<Tick> logarithmic_ticks(Range range, int most) {
  const double decades = std::log10(range.high / range.low);
  if (decades < 0.7) return linear_ticks(range, most);
  const int stride = static_cast<int>(std::ceil(decades / most));
  // One notation for the whole axis. Powers are long, so fewer of them fit.
  const bool is_plain = range.low > 1e-4 && range.high < 1e5;
  const double room = is_plain || decades < 2 ? most / decades : 1;
  const std::vector<double> digits = room >= 3   ? std::vector{1.0, 2.0, 5.0}
                                     : room >= 2 ? std::vector{1.0, 3.0}
                                                 : std::vector{1.0};
  std::vector<Tick> ticks;
  for (auto decade = stride * static_cast<int>(std::floor(std::log10(range.low) / stride));
       decade <= std::log10(range.high); decade += stride) {
    for (const double digit : digits) {
      const double at = digit * std::pow(10, decade);
      ticks.push_back({at, is_plain ? fmt::format("{:g}", at) : power_text(at)});
    }
  }
  return ticks;
}

}  // namespace

std::string power_text(double value) {
  std::string scientific = fmt::format("{:.2e}", std::abs(value));
  const std::size_t letter = scientific.find('e');
  if (letter == std::string::npos) return scientific;
  const std::string factor = exact_text(to_number(scientific.substr(0, letter)).value_or(0));
  std::string text = factor == "1" ? "10" : factor + "×10";
  for (const char digit : std::to_string(std::stoi(scientific.substr(letter + 1))))
    text += digit == '-' ? kSuperscripts.back() : kSuperscripts.at(digit - '0');
  return with_minus(value, text);
}

std::string number_text(double value) {
  return is_short(value) ? with_minus(value, fmt::format("{:g}", std::abs(value))) : power_text(value);
}

std::vector<Tick> ticks_of(const Scale& scale, int most) {
  most = std::max(most, 2);
  const Range range = scale.range;
  if (!(range.high > range.low) || !std::isfinite(range.high - range.low)) return {};
  std::vector<Tick> ticks = !scale.ticks.empty()   ? scale.ticks
                            : scale.is_logarithmic ? logarithmic_ticks(range, most)
                                                   : linear_ticks(range, most);
  std::erase_if(ticks, [&](const Tick& tick) {
    const double slack = 1e-9 * std::abs(tick.at);
    return tick.at < range.low - slack || tick.at > range.high + slack;
  });
  if (scale.has_floor && !ticks.empty() && scale.share_of(ticks.front().at) < 1e-9)
    ticks.front().text.insert(0, "≤ ");
  if (!scale.has_long_ticks) return ticks;
  const std::size_t stride = (ticks.size() + most - 1) / most;
  std::erase_if(ticks, [stride, index = 0U](const Tick& /*tick*/) mutable { return index++ % stride != 0; });
  return ticks;
}

}  // namespace abft::chart
