#include "engine/run/tolerance_search.h"

#include <numeric>
#include <ranges>

#include "engine/common/error.h"
#include "engine/run/exploration.h"

namespace abft {
namespace {

constexpr int kStepsPerDecade = 6;
constexpr int kStride = 3;  // Faults cost time, so the search does not overshoot by more steps than these.
constexpr Index kFirstSamples = 64;

double step_at(double ber) { return kStepsPerDecade * std::log10(ber); }
double ber_at(int step) { return std::pow(10, static_cast<double>(step) / kStepsPerDecade); }

class Search {
 public:
  Search(const DropCurve& curve, double allowed)
      : curve_(curve),
        allowed_(allowed),
        highest_(static_cast<int>(std::floor(step_at(curve.highest_ber)))),
        lowest_(std::min(highest_, static_cast<int>(std::floor(step_at(curve.lowest_ber))))) {}

  Tolerated run() {
    samples_ = std::min(kFirstSamples, curve_.samples);
    measure(std::clamp(static_cast<int>(std::lround(step_at(curve_.first_ber))), lowest_, highest_));
    for (;; samples_ = std::min(2 * samples_, curve_.samples)) {
      while (const std::optional<int> step = next_for_crossing()) measure(*step);
      while (const std::optional<int> step = next_for_interval()) {
        measure(*step);
        while (const std::optional<int> moved = next_for_crossing()) measure(*moved);
      }
      const Tolerance found = tolerance();
      if (found.is_within(kTolerancePrecision) || samples_ == curve_.samples)
        return {found, overhead_at(found.ber.value), samples_};
    }
  }

 private:
  void measure(int step) { points_[step] = curve_.measure(ber_at(step), samples_); }

  bool needs_samples(int step) const {
    return step >= lowest_ && step <= highest_ &&
           (!points_.contains(step) || points_.at(step).samples < samples_);
  }

  // Going by the measured values. It is below the grid where nothing is tolerated.
  int last_tolerated() const {
    for (const auto& [step, point] : points_ | std::views::reverse) {
      if (point.drop.value <= allowed_) return step;
    }
    return lowest_ - 1;
  }

  std::optional<int> next_for_crossing() const {
    const int under = last_tolerated();
    if (needs_samples(under)) return under;
    if (under == highest_) return std::nullopt;
    const auto above = points_.upper_bound(under);
    if (above == points_.end()) return std::min(under + kStride, highest_);
    const int over = above->first;
    if (over > under + 1)
      return under < lowest_ ? std::max(over - kStride, lowest_) : std::midpoint(under, over);
    return needs_samples(over) ? std::optional(over) : std::nullopt;
  }

  // The interval's ends need a BER that is surely tolerated, and one that is surely not. They are sought only
  // where they may lie near enough to end the search, or where it has to end anyway.
  std::optional<int> next_for_interval() const {
    const bool is_last_round = samples_ == curve_.samples;
    if (!is_last_round && paired_difference({.count = samples_}, 1).high > allowed_ / 2) return std::nullopt;
    const int under = last_tolerated();
    for (const int way : {-1, 1}) {
      int step = way < 0 ? under : under + 1;
      for (int tried = 0; tried < (is_last_round ? 2 * kStepsPerDecade : 2); ++tried, step += way) {
        if (needs_samples(step)) return step;
        if (!points_.contains(step)) break;
        const Estimate& drop = points_.at(step).drop;
        if (way < 0 ? drop.high <= allowed_ : drop.low > allowed_) break;
      }
    }
    return std::nullopt;
  }

  // A BER that an early round left undecided would only widen the interval.
  Tolerance tolerance() const {
    std::map<double, Estimate> drops;
    for (const auto& [step, point] : points_) {
      const Estimate& drop = point.drop;
      if (!needs_samples(step) || drop.high <= allowed_ || drop.low > allowed_) drops[ber_at(step)] = drop;
    }
    return tolerance_of(drops, allowed_);
  }

  Estimate overhead_at(double ber) const {
    const double step = std::clamp<double>(step_at(ber), points_.begin()->first, points_.rbegin()->first);
    const auto above = points_.lower_bound(static_cast<int>(std::ceil(step)));
    if (above == points_.begin()) return above->second.overhead;
    const auto below = std::prev(above);
    const auto between = [&](double Estimate::* part) {
      return std::lerp(below->second.overhead.*part, above->second.overhead.*part,
                       (step - below->first) / (above->first - below->first));
    };
    return {between(&Estimate::value), between(&Estimate::low), between(&Estimate::high)};
  }

  const DropCurve& curve_;
  double allowed_;
  int highest_;
  int lowest_;
  Index samples_ = 0;
  std::map<int, DropCurve::Point> points_;
};

}  // namespace

Tolerated search_tolerance(const DropCurve& curve, double allowed_drop) {
  return Search(curve, allowed_drop).run();
}

Tolerated search_tolerance(Evaluator& evaluator, const Config& config, double allowed_drop,
                           const Monitor& monitor) {
  const ModelInfo& model = evaluator.subject().info();
  const double flips = flips_per_ber(config, model);
  if (flips == 0) throw InputError("No layer has such bits at this site. Choose others.");
  const auto measure = [&](double ber, Index samples) {
    const std::vector<Request> request{{config.with_highest_ber(ber, model.layer_names())}};
    const Result result = evaluator.advance(request, samples, monitor).front();
    return DropCurve::Point{result.measures[Role::drop], result.overhead, result.samples};
  };
  // A sample without a flip is not lost to faults, so at the lowest BER the drop is a tenth of the allowed
  // one at most.
  return search_tolerance({.measure = measure,
                           .samples = evaluator.selection().samples.value_or(0),
                           .first_ber = 1 / flips,
                           .lowest_ber = allowed_drop / 10 / flips,
                           .highest_ber = highest_possible_ber(config, model) * (1 - 1e-9)},
                          allowed_drop);
}

}  // namespace abft
