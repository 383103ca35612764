#include "ui/tune/trial_plot.h"

#include "engine/figure/curve_chart.h"

namespace abft {
namespace {

using chart::Form;
using chart::Marker;

chart::Point place_of(const Trial& trial, Limit limit) {
  const Estimate& figure = trial.figure(limit);
  return {100 * trial.overhead.value, 100 * figure.value, 100 * figure.low, 100 * figure.high};
}

// The others are for comparison, or at other BERs. The table has them.
bool is_plotted(const Trial& trial) {
  return trial.stage != Stage::other_ber && trial.stage != Stage::rival_search;
}

// The decision is made near the target, so trials that fail by far lie outside.
void fit_scales(chart::Chart& chart, double target, double room, bool is_higher_better) {
  chart.y.range = is_higher_better ? chart::Range{target - 3 * room, target + 2 * room}
                                   : chart::Range{target - 2 * room, target + 3 * room};
  chart::Range across{INFINITY, 0};
  for (const chart::Datum& datum : chart::data_of(chart)) {
    if (datum.place.x > 0) across.include(datum.place.x);
  }
  chart.x.range = across.padded(1.3, {0.1, 10});
}

}  // namespace

TrialPlot::TrialPlot(Session& session, TrialLog& log) : Plot(session, "trial_plot", "Trials"), log_(log) {
  connect(&log, &TrialLog::changed, this, &Plot::redraw_soon);
  connect(this, &QCustomPlot::mousePress, this,
          [this](const QMouseEvent* event) { pick_near(event->pos()); });
}

void TrialPlot::pick_near(QPoint pixel) {
  constexpr double kReach = 12;
  const std::vector<Trial>& trials = log_.contents().trials;
  const auto distance = [&](const Trial& trial) {
    return is_plotted(trial) ? QLineF(pixel, pixel_of(place_of(trial, log_.deciding_figure()))).length()
                             : INFINITY;
  };
  const auto nearest = std::ranges::min_element(trials, {}, distance);
  if (nearest != trials.end() && distance(*nearest) <= kReach) log_.pick(nearest - trials.begin());
}

void TrialPlot::add_runs(chart::Chart& chart) const {
  const Limit limit = log_.deciding_figure();
  for (std::size_t place = 0; const Run& run : session_.runs.all()) {
    const Result& own = run.results.current;
    const Trial same{.accuracy = own.measures[Role::quality],
                     .drop = own.measures[Role::drop],
                     .sdc_rate = own.measures[Role::sdc_rate],
                     .overhead = own.overhead};
    chart.series.push_back({label_of(run), style_of_run(place++), Form::points});
    if (run.is_shown && own.samples > 0) chart.series.back().points = {place_of(same, limit)};
  }
}

chart::Chart TrialPlot::describe() {
  const auto& [config, goal, names, trials, note] = log_.contents();
  const Limit limit = log_.deciding_figure();
  chart::Chart chart{.x = {.title = "Overhead (%)", .is_logarithmic = true, .has_floor = true},
                     .y = {log_.title_of_deciding_figure()}};
  chart.series = {
      {"search, on few samples", {.colour = chart::kGrey, .marker = Marker::cross, .size = 5}, Form::points},
      {"check failed", {chart::kRed, Marker::triangle}, Form::points},
      {"check passed", {chart::kBlue, Marker::disc}, Form::points},
      {"paper's method", {chart::kOrange, Marker::square}, Form::points},
      {"winner, on held-out samples",
       {.colour = chart::kGreen, .marker = Marker::diamond, .size = 12},
       Form::points}};
  for (const Trial& trial : trials) {
    const bool is_winner = log_.is_finished() && &trial == &trials.back();
    const std::size_t series = trial.stage == Stage::search        ? 0
                               : trial.stage == Stage::rival_check ? 3
                               : is_winner                         ? 4
                               : trial.meets_with_margin(goal)     ? 2
                                                                   : 1;
    chart::Point place = place_of(trial, limit);
    if (series == 0)
      place.low = place.high = NAN;  // They only steer, and their wide intervals would hide the checks'.
    if (is_plotted(trial)) chart.series[series].points.push_back(place);
  }
  if (trials.empty()) chart.notice = "Trials appear here as they end. Click one to apply it.";
  if (!trials.empty()) add_runs(chart);
  const bool is_budget = goal.limit == Limit::overhead;
  const double target = 100 * (is_budget ? Goal().target : goal.target);
  const double room = limit != Limit::accuracy ? target
                      : trials.empty()         ? 1
                                               : std::abs(100 * trials.front().clean_accuracy - target);
  fit_scales(chart, target, std::max(room, 1e-9), limit == Limit::accuracy);
  if (is_budget) chart.guides.push_back({chart::Guide::Way::vertical, 100 * goal.target, "budget"});
  if (!is_budget) chart.guides.push_back({.at = target, .text = "target", .labels_start = false});
  chart.heading = "A check passes only if its whole 95% interval is on target.";
  if (const std::optional<std::size_t> shown = log_.on_show()) {
    const chart::Point place = place_of(trials[*shown], limit);
    chart.series.push_back({"shown below",
                            {.marker = Marker::circle, .size = 18},
                            Form::points,
                            {{place.x, place.y}},
                            chart::Purpose::cursor});
  }
  return chart;
}

}  // namespace abft
