#include "engine/run/exploration.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

constexpr Index kLeadOfCurrent = 32;  // How many times more samples it gets than the curves.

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
  Config alone = config.with_method(Method::none).with_all(Field::ber, "0");
  for (const Field field : kFields) alone.override_with(name, field, get(config.settings_of(name), field));
  return alone;
}

void add_requests(std::vector<Request>& requests, const Config& config, Over over, const ModelInfo& model) {
  for (const CurvePoint& place : grid_for(over, config, model))
    requests.push_back({config_at(place, over, config, model)});
}

// Snapshots show how far the rounds have come, so only calibration reports progress of its own.
std::vector<Result> advance(Evaluator& evaluator, std::span<const Request> requests, Index samples,
                            const Monitor& monitor) {
  if (samples > 0) evaluator.calibrate_for(requests, monitor);
  return evaluator.advance(requests, samples, {monitor.stop});
}

std::vector<CurvePoint> points_of(Evaluator& evaluator, const Config& config, Over over, Index samples,
                                  const Monitor& monitor) {
  const ModelInfo& model = evaluator.subject().info();
  std::vector<CurvePoint> points;
  if (over == Over::bit) {
    for (const Vulnerability::Cell& cell : evaluator.vulnerability(config, samples, monitor)) {
      points.push_back({.x = static_cast<double>(cell.layer),
                        .y = static_cast<double>(cell.bit),
                        .samples = cell.samples,
                        .measures = {&evaluator.subject().task->info()},
                        .met_margin = cell.met_margin});
      points.back().measures[Role::sdc_rate] = cell.sdc_rate;
    }
    return points;
  }
  const std::vector<CurvePoint> grid = grid_for(over, config, model);
  std::vector<Request> requests;
  add_requests(requests, config, over, model);
  for (const Result& result : advance(evaluator, requests, samples, monitor))
    points.push_back(CurvePoint::of(result, grid[points.size()].x, grid[points.size()].y));
  return points;
}

}  // namespace

Index Curve::samples() const {
  return points.empty() ? 0 : std::ranges::min(points, {}, &CurvePoint::samples).samples;
}

bool Curve::needs(Index samples) const {
  return std::ranges::any_of(
      points, [&](const CurvePoint& point) { return point.samples < samples && !point.met_margin; });
}

double Snapshot::progress() const {
  Index done = current.met_margin ? total_samples : current.samples;
  Index points = 1;
  for (const Curve& curve : curves) {
    for (const CurvePoint& point : curve.points) done += point.met_margin ? total_samples : point.samples;
    points += std::ssize(curve.points);
  }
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

void explore(Evaluator& evaluator, const Config& config, Over over, std::span<const Method> methods,
             const Monitor& monitor, const std::function<void(const Snapshot&)>& publish) {
  const ModelInfo& model = evaluator.subject().info();
  const Index total = evaluator.selection().samples.value_or(0);
  Snapshot snapshot{.over = over, .total_samples = total};
  const bool by_method = over < Over::thresholds;
  const std::optional<Method> own = by_method ? config.common_method(model.layer_names()) : std::nullopt;
  snapshot.curves.push_back({own, {}, config.has_layer_protection()});
  for (const Method method : methods) {
    if (by_method && method != own) snapshot.curves.push_back({method, {}});
  }

  const auto advance_current = [&](Index samples) {
    snapshot.current = advance(evaluator, std::vector<Request>{{config, true}}, samples, monitor).front();
  };
  const auto config_of = [&](const Curve& curve) {
    return curve.method ? config.for_curve_of(*curve.method, model.layer_names()) : config;
  };
  const auto advance_curve = [&](Curve& curve, Index samples) {
    curve.points = points_of(evaluator, config_of(curve), over, samples, monitor);
  };
  // In one run, as methods share their work at each BER.
  const auto advance_together = [&](Index samples) {
    std::vector<Request> requests;
    for (const Curve& curve : snapshot.curves) add_requests(requests, config_of(curve), over, model);
    advance(evaluator, requests, samples, monitor);
    for (Curve& curve : snapshot.curves) advance_curve(curve, 0);
    publish(snapshot);
  };
  advance_current(0);
  for (Curve& curve : snapshot.curves) advance_curve(curve, 0);
  publish(snapshot);

  const Index for_all_threads = Index{model.batch} * evaluator.threads();
  const Index curves = std::ssize(snapshot.curves);
  for (Index round = model.batch; snapshot.progress() < 1;
       round += divide_up(round, curves * for_all_threads) * for_all_threads) {
    while (snapshot.current.samples < std::min(total, kLeadOfCurrent * round) &&
           !snapshot.current.met_margin) {
      advance_current(std::max(2 * snapshot.current.samples, for_all_threads));
      publish(snapshot);
    }
    const auto is_behind = [&](const Curve& curve) { return curve.needs(std::min(total, round)); };
    if (round > model.batch && std::ranges::count_if(snapshot.curves, is_behind) > 1) advance_together(round);
    for (Curve& curve : snapshot.curves) {
      if (!is_behind(curve)) continue;
      advance_curve(curve, round);
      publish(snapshot);
    }
  }
}

}  // namespace abft
