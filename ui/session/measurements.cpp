#include "ui/session/measurements.h"

#include "engine/common/revision.h"
#include "engine/results/report.h"
#include "ui/text.h"

namespace abft {

Measurements::Measurements(const Sources& sources, const ConfigEditor& editor, Messages& messages)
    : sources_(sources), editor_(editor), messages_(messages) {
  for (const Method method : methods_where(&MethodInfo::is_plotted)) wanted_.plotted.insert(method);
  connect(&sources, &Sources::about_to_open, this, [this] { thread_.stop(); });
  connect(&sources, &Sources::opened, this,
          [this] { shown_ = {.current = {.measures = {&sources_.evaluator()->subject().task->info()}}}; });
  connect(&sources, &Sources::samples_changed, this, &Measurements::resume);
  connect(&editor, &ConfigEditor::changed, this, &Measurements::resume);
}

Run Measurements::current_run() const {
  const Subject& subject = sources_.evaluator()->subject();
  const Config config = editor_.active_config();
  Run run{method_text(config, subject.info()) + " on " + brief_name(subject.info().source.name).toStdString(),
          subject.provenance(sources_.evaluator()->selection()),
          current_is_final() ? shown_ : Snapshot{.over = wanted_.over}, kEngineRevision,
          subject.info().layer_names()};
  run.results.current.config = config;
  for (Curve& curve : run.results.curves) {
    for (CurvePoint& point : is_stale(curve) ? curve.points : std::span<CurvePoint>())
      point = {point.x, point.y};
  }
  return run;
}

void Measurements::want(const Exploration& wanted) {
  if (std::exchange(wanted_, wanted) != wanted) resume();
}

void Measurements::vary(Over over, bool with_vulnerability) {
  want({over, wanted_.plotted, wanted_.allowed_drop, with_vulnerability});
}

void Measurements::allow(double drop) {
  want({wanted_.over, wanted_.plotted, drop, wanted_.with_vulnerability});
}

void Measurements::compare(Method method, bool is_wanted) {
  Exploration next = wanted_;
  next.plotted.erase(method);
  if (is_wanted) next.plotted.insert(method);
  want(next);
}

void Measurements::resume() {
  if (!sources_.evaluator()) return;
  running_ = true;
  current_stale_ = true;
  fresh_curves_.clear();
  fresh_at_own_ber_.clear();
  progress_ = 0;
  Exploration wanted = wanted_;
  wanted.plotted.insert(Method::accurate);  // Overhead can be plotted relative to it.
  thread_.submit([this, evaluator = sources_.evaluator_for_jobs(), config = editor_.active_config(),
                  wanted](const std::stop_token& stop) {
    try {
      explore(
          *evaluator, config, wanted,
          monitor_for(*this, stop,
                      [this](const QString& task, double share) { Q_EMIT activity_changed(task, share); }),
          [&](const Snapshot& snapshot) { post(*this, stop, [this, snapshot] { take(snapshot); }); });
    } catch (const std::exception& error) {
      post(*this, stop, [this, message = message_of(error)] {
        running_ = false;
        Q_EMIT messages_.failed(message);
        Q_EMIT changed();
      });
    }
  });
  Q_EMIT changed();
}

void Measurements::stop() {
  thread_.stop();
  running_ = false;
  Q_EMIT changed();
}

void Measurements::restore(const Snapshot& saved, double allowed_drop, bool still_holds) {
  want({saved.over, wanted_.plotted, allowed_drop});
  shown_.over = saved.over;
  if (!still_holds) return;
  take(saved);
  // A study from before the ranking lacks most methods.
  if (saved.over != Over::ber || saved.curves.size() >= kMethods.size()) stop();
}

void Measurements::take(Snapshot snapshot) {
  progress_ = snapshot.progress();
  running_ = !is_complete();
  current_stale_ = snapshot.current.samples == 0;
  if (current_stale_) snapshot.current = std::move(shown_.current);
  for (Curve& curve : snapshot.curves) {
    const bool mostly_known =
        2 * std::ranges::count(curve.points, 0, &CurvePoint::samples) < std::ssize(curve.points);
    if (mostly_known) fresh_curves_.insert(curve.method);
    const auto old = std::ranges::find(shown_.curves, curve.method, &Curve::method);
    const CurvePoint* here = snapshot.over == Over::ber ? curve.at(editor_.highest_ber()) : nullptr;
    if (here) fresh_at_own_ber_.insert(curve.method);
    if (mostly_known || old == shown_.curves.end() || snapshot.over != shown_.over) continue;
    if (here) {
      std::erase_if(old->points, [&](const CurvePoint& point) { return point.x == here->x; });
      old->points.insert(std::ranges::lower_bound(old->points, here->x, {}, &CurvePoint::x), *here);
    }
    curve.points = std::move(old->points);
  }
  shown_ = std::move(snapshot);
  Q_EMIT changed();
}

}  // namespace abft
