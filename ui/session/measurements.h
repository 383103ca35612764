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
  const Snapshot& results() const { return shown_; }
  bool current_is_stale() const { return current_stale_; }
  bool is_stale(const Curve& curve) const { return !fresh_curves_.contains(curve.method); }
  bool is_running() const { return running_; }
  bool is_complete() const { return progress_ == 1; }
  double progress() const { return progress_; }

  // It needs an open model. Results that are stale are left out.
  Run current_run() const;

  void vary(Over over);

  // Whether a method gets a curve beside that of the config's own.
  bool compares(Method method) const { return compared_.contains(method); }
  void compare(Method method, bool wanted);

  void stop();
  void resume();

  // Turns to the curves of a saved study, and shows its figures in place of new ones if they still hold.
  void restore(const Snapshot& saved, bool still_holds);

 Q_SIGNALS:
  void changed();
  void activity_changed(const QString& task, double share);  // A negative share is unknown.

 private:
  void take(Snapshot snapshot);

  const Sources& sources_;
  const ConfigEditor& editor_;
  Messages& messages_;
  Over over_ = Over::ber;
  std::set<Method> compared_;
  Snapshot shown_;
  bool current_stale_ = true;
  std::set<std::optional<Method>> fresh_curves_;
  double progress_ = 0;
  bool running_ = false;
  JobThread thread_;
};

}  // namespace abft
