#include "engine/paper/series.h"

#include <fmt/format.h>

#include <cmath>

#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/results/report.h"
#include "engine/run/exploration.h"

namespace abft {

Config Series::at(double ber) const {
  const auto above = configs.upper_bound(ber);
  return (above == configs.begin() ? above : std::prev(above))->second;
}

Series Series::with(const std::string& new_name, Field field, const std::string& text) const {
  Series forced{new_name, {}};
  for (const auto& [ber, config] : configs) forced.configs[ber] = config.with_all(field, text);
  return forced;
}

Sweeper::Sweeper(PointStore& store, Config config, std::vector<double> bers, Monitor monitor)
    : store_(store), config_(std::move(config)), bers_(std::move(bers)), monitor_(std::move(monitor)) {}

std::string Sweeper::format() const { return common_text(config_, model(), Field::format); }

Series Sweeper::untuned(Method method) const {
  return {text_of(method), {{0, config_.without_layer_protection().with_method(method)}}};
}

const Json& Sweeper::measure(const Series& series, double ber, bool survey) {
  return store_.measure(
      series.at(ber).with_highest_ber(ber, model().layer_names()), survey,
      monitor_.as(fmt::format("{}, {} at BER {}", format(), series.name, rounded_text(ber))));
}

OrderedJson Sweeper::row(const Series& series, double ber) {
  const Json& point = measure(series, ber);
  const Json& accurate = measure(untuned(Method::accurate), ber);
  OrderedJson row{
      {"format", format()}, {"series", series.name}, {"ber", ber}, {"images", point.at("images")}};
  for (const char* name : {"accuracy", "drop", "overhead"}) add_estimate(row, name, estimate_in(point, name));
  for (const Part part : {Part::total, Part::multiplications, Part::additions}) {
    const std::string name = part == Part::total ? "overhead" : "overhead_" + name_of(part);
    row["relative_" + name_of(part)] = point.at(name).get<double>() / accurate.at(name).get<double>();
  }
  return row;
}

std::map<double, Estimate> Sweeper::drops(const Series& series, bool beyond) {
  constexpr int kMostSteps = 10;
  std::map<double, Estimate> found;
  const auto add = [&](double ber) { found[ber] = estimate_in(measure(series, ber), "drop"); };
  const auto next_to = [](double ber, int way) {
    return half_decade(static_cast<int>(std::lround(2 * std::log10(ber))) + way);
  };
  std::ranges::for_each(bers_, add);
  const double limit = highest_possible_ber(config_, model());
  for (int step = 0; beyond && step < kMostSteps; ++step) {
    const auto [highest, at_highest] = *found.rbegin();
    if (at_highest.low <= kTolerableDrop && next_to(highest, 1) <= limit) add(next_to(highest, 1));
    const auto [lowest, at_lowest] = *found.begin();
    if (at_lowest.high > kTolerableDrop && at_lowest.value > kTolerableDrop / 10) add(next_to(lowest, -1));
  }
  return found;
}

}  // namespace abft
