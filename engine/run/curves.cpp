#include "engine/run/curves.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/common/text.h"
#include "engine/config/values.h"
#include "engine/run/point.h"

namespace abft {

std::string Curve::name() const {
  return (method ? text_of(*method) + (per_layer ? " per layer" : "") : "your mix") +
         (variant.empty() ? "" : ", " + variant);
}

Index Curve::samples() const {
  return points.empty() ? 0 : std::ranges::min(points, {}, &CurvePoint::samples).samples;
}

const CurvePoint* Curve::at(double x) const {
  const auto found = std::ranges::find(points, x, &CurvePoint::x);
  return found == points.end() || found->samples == 0 ? nullptr : &*found;
}

double Snapshot::progress() const {
  Index done = current.met_margin ? total_samples : is_rough ? 0 : current.samples;
  Index points = 1;
  const auto add = [&](const Curve& curve) {
    for (const CurvePoint& point : curve.points) done += point.met_margin ? total_samples : point.samples;
    points += std::ssize(curve.points);
  };
  std::ranges::for_each(curves, add);
  add(vulnerability);
  return static_cast<double>(done) / static_cast<double>(points * total_samples);
}

double flips_per_ber(const Config& config, const ModelInfo& model) {
  const Config scaled = config.with_highest_ber(kHighestBer, model.layer_names());
  double flips = 0;
  for (const Layer& layer : model.layers) {
    const LayerSettings settings = scaled.settings_of(layer.name);
    flips += layer.shape.gemms * expected_flips(layer.shape, {.ber = settings.ber / kHighestBer,
                                                              .format = settings.format,
                                                              .model = settings.faults});
  }
  return flips;
}

double half_decade(int step) {
  return to_number(fmt::format("{}e{}", step % 2 == 0 ? 1 : 3, std::floor(step / 2.0))).value_or(0);
}

std::vector<double> ber_grid(const Config& config, const ModelInfo& model) {
  constexpr double kFewestFlips = 0.03;
  constexpr double kMostFlips = 1e4;
  const double flips = flips_per_ber(config, model);
  const auto step_of = [](double ber) { return 2 * std::log10(std::min(ber, kHighestBer)); };
  const auto first = static_cast<int>(std::lround(step_of(kFewestFlips / flips)));
  auto last = static_cast<int>(std::lround(step_of(kMostFlips / flips)));
  const double current = config.highest_ber(model.layer_names());
  if (current > 0) last = std::max(last, static_cast<int>(std::floor(step_of(current) + 0.05)));
  last = std::min(last, static_cast<int>(std::floor(step_of(highest_possible_ber(config, model)) + 1e-9)));
  std::vector<double> bers;
  for (int step = first; step <= last; ++step) bers.push_back(half_decade(step));
  return bers;
}

std::vector<CurvePoint> grid_for(Over over, const Config& config, const ModelInfo& model) {
  std::vector<double> values{0.0625, 0.25, 1, 2, 4, 8, 16, 32, 64, 256, 1024};
  if (over == Over::ber) values = ber_grid(config, model);
  if (over == Over::block) values = {2, 4, 8, 16, 32, 64, 128};
  if (over == Over::thresholds) values.assign(kHeatMapThresholds.begin(), kHeatMapThresholds.end());
  if (over == Over::layer) {
    values.resize(model.layers.size());
    std::iota(values.begin(), values.end(), 0);
  }
  std::vector<CurvePoint> grid(values.size() * (over == Over::thresholds ? values.size() : 1));
  for (std::size_t index = 0; index < grid.size(); ++index)
    grid[index] = {values[index % values.size()],
                   over == Over::thresholds ? values[index / values.size()] : 0};
  return grid;
}

Config config_at(const CurvePoint& place, Over over, const Config& config, const ModelInfo& model) {
  const auto in_sigma = [](double value) { return text_of(Threshold{value, true}); };
  switch (over) {
    case Over::ber:
      return config.with_highest_ber(place.x, model.layer_names());
    case Over::t1:
    case Over::t2:
      return config.with_all(over == Over::t1 ? Field::t1 : Field::t2, in_sigma(place.x));
    case Over::block:
      return config.with_all(Field::block, exact_text(place.x));
    case Over::thresholds:
      return config.with_all(Field::t1, in_sigma(place.x)).with_all(Field::t2, in_sigma(place.y));
    case Over::layer:
    case Over::bit:
      break;
  }
  const std::string& name = model.layers[static_cast<std::size_t>(place.x)].name;
  Config alone = config.unharmed();
  for (const Field field : kFields) alone.override_with(name, field, get(config.settings_of(name), field));
  return alone;
}

}  // namespace abft
