#pragma once

#include "engine/results/window_study.h"
#include "ui/session/config_editor.h"

// Keeps the figures and curves up with the config. They are measured on another thread, and the newest job
// wins.
namespace abft {

class Measurements : public QObject {
  Q_OBJECT

 public:
  Measurements(const Sources& sources, const ConfigEditor& editor, Messages& messages);

  // Until an edit has its first estimates, the last ones stay, marked as stale.
  const TaskInfo& task() const { return *results().current.measures.task; }
  const Snapshot& results() const { return shown_; }
  bool current_is_stale() const { return current_stale_; }
  bool current_is_final() const { return !current_stale_ && !shown_.is_rough; }  // It may be saved.
  bool is_stale(const Curve& curve) const { return !fresh_curves_.contains(curve.method); }
  // The point at the config's own BER is measured before the rest of its curve.
  bool is_stale_at_own_ber(const Curve& curve) const {
    return is_stale(curve) && !fresh_at_own_ber_.contains(curve.method);
  }
  bool is_running() const { return running_; }
  bool is_complete() const { return progress_ == 1; }
  double progress() const { return progress_; }

  // It needs an open model. Results that are stale are left out.
  Run current_run() const;

  const Exploration& wanted() const { return wanted_; }
  void vary(Over over, bool with_vulnerability = false);
  void allow(double drop);

  // Whether a method's curve is on the plots. That of the config's own always is.
  bool compares(Method method) const { return wanted_.plotted.contains(method); }
  void compare(Method method, bool is_wanted);

  void stop();
  void resume();

  // Turns to the curves of a saved study, and shows its figures in place of new ones if they still hold.
  void restore(const Snapshot& saved, double allowed_drop, bool still_holds);

 Q_SIGNALS:
  void changed();
  void activity_changed(const QString& task, double share);  // A negative share is unknown.

 private:
  void want(const Exploration& wanted);
  void take(Snapshot snapshot);

  const Sources& sources_;
  const ConfigEditor& editor_;
  Messages& messages_;
  Exploration wanted_;
  Snapshot shown_;
  bool current_stale_ = true;
  std::set<std::optional<Method>> fresh_curves_;
  std::set<std::optional<Method>> fresh_at_own_ber_;
  double progress_ = 0;
  bool running_ = false;
  JobThread thread_;
};

}  // namespace abft
