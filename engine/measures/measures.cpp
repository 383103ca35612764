#include "engine/measures/measures.h"

#include "engine/model/token_summary.h"

namespace abft {
namespace {

using Interval = Measure::Interval;
using Scale = Measure::Scale;

Estimate mapped(const Estimate& estimate, double (*map)(double)) {
  return {map(estimate.value), map(estimate.low), map(estimate.high)};
}

Estimate mean_of_graded(const Measure& measure, const Scores& scores, int trials, double steps) {
  if (measure.interval == Interval::failure_rate && scores.sum == 0) return failure_rate(scores, trials);
  const bool is_difference = measure.interval == Interval::paired_difference;
  if (measure.scale == Scale::share && !is_difference) return graded_proportion(scores, steps);
  Estimate mean = (is_difference ? graded_difference : graded_mean)(scores, steps);
  if (measure.scale == Scale::plain || measure.scale == Scale::exponential)
    mean.low = std::max(mean.low, 0.0);
  mean.high = std::min<double>(mean.high, TokenSummary::kWorstLoss);
  return mean;
}

Estimate mean_of_whole(const Measure& measure, const Scores& scores, int trials) {
  if (measure.interval == Interval::paired_difference) return paired_difference(scores, trials);
  return (measure.interval == Interval::failure_rate ? failure_rate : proportion)(scores, trials);
}

}  // namespace

Estimate estimate_of(const TaskInfo& task, const Measure& measure, const Scores& scores, int trials) {
  if (scores.count == 0) return Estimate::without_interval(NAN);
  const int scored = measure.depends_on_faults ? trials : 1;
  const Estimate figure = figure_for(
      measure, task.has_graded_scores() ? mean_of_graded(measure, scores, scored,
                                                         static_cast<double>(scored * task.steps_in_score))
                                        : mean_of_whole(measure, scores, scored));
  return measure.interval == Interval::none ? Estimate::without_interval(figure.value) : figure;
}

Estimate figure_for(const Measure& measure, const Estimate& mean) {
  if (measure.scale == Scale::exponential) return mapped(mean, [](double x) { return std::exp(x); });
  return measure.scale == Scale::rise ? mapped(mean, [](double x) { return std::expm1(x); }) : mean;
}

Estimate mean_behind(const Measure& measure, const Estimate& figure) {
  if (measure.scale == Scale::exponential) return mapped(figure, [](double x) { return std::log(x); });
  constexpr double kLowestRise = -1 + 1e-15;
  if (measure.scale != Scale::rise) return figure;
  return mapped(figure, [](double x) { return std::log1p(std::max(x, +kLowestRise)); });
}

}  // namespace abft
