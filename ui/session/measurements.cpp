#include "ui/session/measurements.h"

#include "engine/common/revision.h"
#include "engine/results/report.h"

namespace abft {

Measurements::Measurements(const Sources& sources, const ConfigEditor& editor, Messages& messages)
    : sources_(sources), editor_(editor), messages_(messages) {
  for (const Method method : methods_where(&MethodInfo::is_plotted)) compared_.insert(method);
  connect(&sources, &Sources::about_to_open, this, [this] { thread_.stop(); });
  connect(&sources, &Sources::opened, this,
          [this] { shown_ = {.current = {.measures = {&sources_.evaluator()->subject().task->info()}}}; });
  connect(&sources, &Sources::samples_changed, this, &Measurements::resume);
  connect(&editor, &ConfigEditor::changed, this, &Measurements::resume);
}

Run Measurements::current_run() const {
  const Subject& subject = sources_.evaluator()->subject();
  const Config config = editor_.active_config();
  Run run{conditions_text(config, subject.info()), subject.provenance(sources_.evaluator()->selection()),
          current_stale_ ? Snapshot{.over = over_} : shown_, kEngineRevision};
  run.results.current.config = config;
  for (Curve& curve : run.results.curves) {
    for (CurvePoint& point : is_stale(curve) ? curve.points : std::span<CurvePoint>())
      point = {point.x, point.y};
  }
  return run;
}

void Measurements::vary(Over over) {
  if (std::exchange(over_, over) != over) resume();
}

void Measurements::compare(Method method, bool wanted) {
  if (!wanted) compared_.erase(method);
  if (wanted && compared_.insert(method).second) resume();
}

void Measurements::resume() {
  if (!sources_.evaluator()) return;
  running_ = true;
  current_stale_ = true;
  fresh_curves_.clear();
  progress_ = 0;
  thread_.submit([this, evaluator = sources_.evaluator_for_jobs(), config = editor_.active_config(),
                  over = over_,
                  methods = std::vector(compared_.begin(), compared_.end())](const std::stop_token& stop) {
    try {
      explore(
          *evaluator, config, over, methods,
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

void Measurements::restore(const Snapshot& saved, bool still_holds) {
  vary(saved.over);
  shown_.over = saved.over;
  if (!still_holds) return;
  take(saved);
  stop();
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
    if (!mostly_known && old != shown_.curves.end() && snapshot.over == shown_.over) curve = std::move(*old);
  }
  shown_ = std::move(snapshot);
  Q_EMIT changed();
}

}  // namespace abft
