#include "engine/measures/tolerance.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/common/error.h"
#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {

double parse_allowed_drop(std::string_view text) {
  const double allowed = parse_share(text);
  if (allowed < 1e-9) throw InputError("any BER above 0 loses something. Give a drop such as 0.1%.");
  return allowed;
}

Tolerance tolerance_of(const std::map<double, Estimate>& drops_by_ber, double allowed) {
  // Between these drops, the curve is close to a line on log scales. A drop below may be zero or negative,
  // and one above is levelling off towards chance.
  const double least_telling = allowed / 10;
  const double most_telling = std::max(0.25, 1.5 * allowed);
  const auto crossing = [&](double Estimate::* part) {
    const auto under = std::ranges::find_if(drops_by_ber.rbegin(), drops_by_ber.rend(),
                                            [&](const auto& point) { return point.second.*part <= allowed; });
    if (under == drops_by_ber.rend()) return 0.0;
    if (under == drops_by_ber.rbegin()) return std::numeric_limits<double>::infinity();
    const auto over = std::prev(under);
    if (part == &Estimate::low && under->second.low < least_telling) return over->first;
    if (part == &Estimate::high && over->second.high > most_telling) return under->first;
    const double from = std::max(under->second.*part, least_telling);
    const double way = std::log(allowed / from) / std::log(over->second.*part / from);
    return under->first * std::pow(over->first / under->first, way);
  };
  const double value = crossing(&Estimate::value);
  return {{value, std::min(value, crossing(&Estimate::high)), std::max(value, crossing(&Estimate::low))},
          drops_by_ber.begin()->first,
          drops_by_ber.rbegin()->first};
}

std::string Tolerance::text() const {
  const auto text_of = [&](double value) {
    return value == 0          ? "< " + rounded_text(lowest_tried, 2)
           : std::isinf(value) ? "> " + rounded_text(highest_tried, 2)
                               : rounded_text(value, 2);
  };
  if (ber.low == ber.high) return text_of(ber.value);
  return text_of(ber.value) + " (" + text_of(ber.low) + " to " + text_of(ber.high) + ')';
}

}  // namespace abft
