#include "ui/tune/trial_plot.h"

namespace abft {

TrialPlot::TrialPlot(Session& session, TrialLog& log)
    : Plot(session, "trial_plot", "Overhead (%)", "Top-1 accuracy in the search (%)"), log_(log) {
  add_legend();
  connect(&log, &TrialLog::changed, this, &Plot::redraw_soon);
  connect(this, &QCustomPlot::mousePress, this,
          [this](const QMouseEvent* event) { pick_near(event->pos()); });
}

void TrialPlot::pick_near(QPoint pixel) {
  constexpr double kReach = 12;
  const auto distance = [&](const auto& entry) {
    return QLineF(pixel, {xAxis->coordToPixel(entry.second.x()), yAxis->coordToPixel(entry.second.y())})
        .length();
  };
  const auto nearest = std::ranges::min_element(places_, {}, distance);
  if (nearest != places_.end() && distance(*nearest) <= kReach &&
      nearest->first < log_.contents().trials.size())
    log_.pick(nearest->first);
}

void TrialPlot::rebuild() {
  const auto& [config, goal, names, trials, note] = log_.contents();
  QCPGraph* front = add_series("Pareto front", QColor(0x009E73), {});
  QCPGraph* feasible = add_series("on target", QColor(0x0072B2), QCPScatterStyle::ssDisc);
  QCPGraph* infeasible = add_series("off target", QColor(0x999999), QCPScatterStyle::ssCross);
  QCPGraph* shown = add_series("shown below", ink(), QCPScatterStyle::ssCircle, 14);
  front->setLineStyle(QCPGraph::lsStepLeft);
  places_.clear();
  // A trial that was cut short saw fewer samples, so all are placed by their drop from one clean accuracy.
  const auto whole = std::ranges::find_if(
      trials, [](const Trial& trial) { return trial.stage == Stage::search && !trial.cut_short; });
  const double clean = trials.empty() ? 1 : (whole == trials.end() ? trials.front() : *whole).clean_accuracy;
  std::map<double, double> best_by_overhead;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    const Trial& trial = trials[index];
    if (trial.stage != Stage::search) continue;
    const QPointF place = places_[index] = 100 * QPointF(trial.overhead.value, clean - trial.drop.value);
    (trial.meets(goal) ? feasible : infeasible)->addData(place.x(), place.y());
    if (index == log_.on_show()) shown->addData(place.x(), place.y());
    best_by_overhead[place.x()] = std::max(best_by_overhead[place.x()], place.y());
  }
  if (places_.empty()) {
    xAxis->setRange(0, 10);
    yAxis->setRange(0, 100);
    return add_notice(trials.empty() ? "Trials appear here once you press Start. Click one to apply it."
                                     : "Uniform settings and the paper's method are measured first.");
  }
  for (double highest = -1; const auto& [overhead, accuracy] : best_by_overhead) {
    if (accuracy > highest) front->addData(overhead, highest = accuracy);
  }
  const bool limits_accuracy = goal.limit == Limit::accuracy || goal.limit == Limit::drop;
  const double target =
      100 * (goal.limit == Limit::accuracy ? goal.target : clean - (limits_accuracy ? goal.target : 0));
  rescaleAxes();
  QCPRange heights(std::min(target, 100 * clean), std::max(target, 100 * clean));
  for (const auto& [trial, place] : places_) heights.expand(place.y());
  const double room = std::max(0.08 * heights.size(), 0.05);
  yAxis->setRange(heights.lower - room, heights.upper + room);
  xAxis->scaleRange(1.1);
  if (limits_accuracy) add_level("target", target, Qt::DashLine, Qt::AlignRight);
  add_level("clean", 100 * clean, Qt::DotLine, Qt::AlignRight);
}

}  // namespace abft
