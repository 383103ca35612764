#include "engine/study/exploration.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

constexpr Index kLeadOfCurrent = 32;  // How many times more images it gets than the curves.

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

void explore(Study& study, const Config& config, const Monitor& monitor,
             const std::function<void(const Snapshot&)>& publish) {
  const ModelInfo& model = study.subject().info();
  const Index total = study.selection().images.value_or(0);
  Snapshot snapshot{.total_images = total};
  const std::optional<Method> own = config.common_method(model.layer_names());
  if (!own) snapshot.curves.emplace_back();
  for (const Method method : kMethods) snapshot.curves.push_back({method, {}});
  std::ranges::stable_partition(snapshot.curves, [&](const Curve& curve) { return curve.method == own; });

  const std::vector<double> bers = ber_grid(config, model);
  const auto advance_current = [&](Index images) {
    snapshot.current = study.advance(std::vector<Request>{{config, true}}, images, monitor).front();
  };
  const auto advance_curve = [&](Curve& curve, Index images) {
    curve.points.clear();
    for (const Result& result :
         study.advance(sweep_requests(config, model, bers, {&curve.method, 1}), images, monitor)) {
      curve.points.push_back(
          {bers[curve.points.size()], result.images, result.accuracy, result.overhead, result.cost});
    }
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
