#include "engine/study/exploration.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

constexpr Index kLeadOfCurrent = 32;  // How many times more images it gets than the curves.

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
      break;
  }
  const std::string& name = model.layers[static_cast<std::size_t>(place.x)].name;
  Config alone{config.format, config.seed, {Method::none, 0}};
  for (const Field field : kFields) alone.override_with(name, field, get(config.settings_of(name), field));
  return alone;
}

}  // namespace

Index Curve::images() const {
  return points.empty() ? 0 : std::ranges::min(points, {}, &CurvePoint::images).images;
}

double Snapshot::progress() const {
  Index done = current.images;
  Index points = 1;
  for (const Curve& curve : curves) {
    for (const CurvePoint& point : curve.points) done += point.images;
    points += std::ssize(curve.points);
  }
  return static_cast<double>(done) / static_cast<double>(points * total_images);
}

double flips_per_ber(const Config& config, const ModelInfo& model) {
  const Config scaled = config.with_highest_ber(kHighestBer, model.layer_names());
  double flips = 0;
  for (const Layer& layer : model.layers) {
    flips += expected_flips(layer.shape, {scaled.settings_of(layer.name).ber / kHighestBer, config.format}) *
             layer.shape.gemms;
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
  std::vector<double> bers;
  for (int step = first; step <= last; ++step) bers.push_back(half_decade(step));
  return bers;
}

void explore(Study& study, const Config& config, Over over, const Monitor& monitor,
             const std::function<void(const Snapshot&)>& publish) {
  const ModelInfo& model = study.subject().info();
  const Index total = study.selection().images.value_or(0);
  Snapshot snapshot{.over = over, .total_images = total};
  const std::optional<Method> own = config.common_method(model.layer_names());
  const bool by_method = over < Over::thresholds;
  if (!own || !by_method) snapshot.curves.emplace_back();
  for (const Method method : by_method ? std::span(kMethods) : std::span<const Method>())
    snapshot.curves.push_back({method, {}});
  std::ranges::stable_partition(snapshot.curves, [&](const Curve& curve) { return curve.method == own; });

  const std::vector<CurvePoint> grid = grid_for(over, config, model);
  const auto advance_current = [&](Index images) {
    snapshot.current = study.advance(std::vector<Request>{{config, true}}, images, monitor).front();
  };
  const auto advance_curve = [&](Curve& curve, Index images) {
    std::vector<Request> requests;
    requests.reserve(grid.size());
    for (const CurvePoint& place : grid)
      requests.push_back(
          {config_at(place, over, curve.method ? config.with_method(*curve.method) : config, model)});
    curve.points.clear();
    for (const Result& result : study.advance(requests, images, monitor))
      curve.points.push_back(
          CurvePoint::of(result, grid[curve.points.size()].x, grid[curve.points.size()].y));
  };
  advance_current(0);
  for (Curve& curve : snapshot.curves) advance_curve(curve, 0);
  publish(snapshot);

  for (Index round = model.batch; snapshot.progress() < 1; round *= 2) {
    while (snapshot.current.images < std::min(total, kLeadOfCurrent * round)) {
      advance_current(std::max(2 * snapshot.current.images, Index{model.batch} * study.threads()));
      publish(snapshot);
    }
    for (Curve& curve : snapshot.curves) {
      if (curve.images() >= std::min(total, round)) continue;
      advance_curve(curve, round);
      publish(snapshot);
    }
  }
}

}  // namespace abft
