#include "engine/results/ranking.h"

#include <fmt/format.h>

#include "engine/measures/figure_text.h"

namespace abft {
namespace {

Standing standing_of(const Estimate& drop, double allowed) {
  if (drop.high <= allowed) return Standing::passes;
  if (drop.low > allowed) return Standing::fails;
  return drop.value <= allowed ? Standing::probably_passes : Standing::probably_fails;
}

}  // namespace

std::optional<Tolerance> tolerance_on(const Curve& curve, double allowed_drop) {
  std::map<double, Estimate> drops;
  for (const CurvePoint& point : curve.points) {
    if (point.samples > 0 && point.x > 0) drops[point.x] = point.measures[Role::drop];
  }
  return drops.size() > 1 ? std::optional(tolerance_of(drops, allowed_drop)) : std::nullopt;
}

std::vector<Ranked> rank_methods(std::span<const Curve> curves, double ber, double allowed_drop) {
  std::vector<Ranked> ranking;
  for (const Curve& curve : curves) {
    const CurvePoint* point = curve.at(ber);
    ranking.push_back({&curve, point,
                       point ? standing_of(point->measures[Role::drop], allowed_drop) : Standing::unknown,
                       tolerance_on(curve, allowed_drop)});
  }
  std::ranges::stable_sort(ranking, {}, [](const Ranked& one) {
    if (!one.point) return std::pair(2, 0.0);
    return one.is_good_enough() ? std::pair(0, one.point->overhead.value)
                                : std::pair(1, one.point->measures[Role::drop].value);
  });
  return ranking;
}

std::string points_text(const TaskInfo& task, double drop) {
  const std::string number = rounded_text(100 * drop, 2);
  if (task.has_perplexity()) return number + '%';
  return number + (number == "1" ? " point" : " points");
}

std::string first_look_text(const Result& rough) {
  const Measures& measures = rough.measures;
  const TaskInfo& task = *measures.task;
  return fmt::format(
      "A first look at one sample: your settings cost about {}% overhead, and the faults {}. "
      "The ranking follows once the thresholds are calibrated.",
      rounded_text(100 * rough.overhead.value, 2),
      task.has_perplexity()
          ? "take its perplexity from " + quality_text(task, measures[Role::clean_quality].value) + " to " +
                quality_text(task, measures[Role::quality].value)
      : measures[Role::sdc_rate].value > 0 ? "change its answer"
                                           : "do not change its answer");
}

std::string answer_text(std::span<const Ranked> ranking, double ber, double allowed_drop) {
  const auto bare =
      std::ranges::find(ranking, Method::none, [](const Ranked& one) { return one.curve->method; });
  if (bare == ranking.end() || std::ranges::count(ranking, nullptr, &Ranked::point) > 0) return {};
  const Ranked& best = ranking.front();
  const Measures& unprotected = bare->point->measures;
  const TaskInfo& task = *unprotected.task;
  const std::string clean = quality_text(task, unprotected[Role::clean_quality].value, 1);
  const std::string faulty = quality_text(task, unprotected[Role::quality].value, 1);
  const std::string doubt = best.standing == Standing::probably_passes
                                ? fmt::format(" {} {} cannot confirm that yet.",
                                              grouped_text(best.point->samples), unprotected.task->samples)
                                : "";
  if (bare->is_good_enough()) {
    return fmt::format(
        "At BER {} this model needs no protection to stay within {}: it gets {}, against {} without "
        "faults.{}",
        exact_text(ber), points_text(task, allowed_drop),
        (task.has_perplexity() ? "a perplexity of " : "") + faulty, clean, doubt);
  }
  const std::string fall =
      fmt::format("At BER {} this model{} from {} to {} unprotected.", exact_text(ber),
                  task.has_perplexity() ? "'s perplexity rises" : " falls", clean, faulty);
  if (!best.is_good_enough()) {
    return fmt::format("{} No method stays within {} as it is set. The closest is {}, which loses {}.", fall,
                       points_text(task, allowed_drop), best.curve->name(),
                       points_text(task, best.point->measures[Role::drop].value));
  }
  return fmt::format("{} The cheapest protection within {} is {}, at {}% overhead.{}", fall,
                     points_text(task, allowed_drop), best.curve->name(),
                     rounded_text(100 * best.point->overhead.value, 2), doubt);
}

}  // namespace abft
