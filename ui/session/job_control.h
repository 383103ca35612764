#pragma once

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include "ui/session/session.h"

namespace abft {

// Start, pause and progress for a long job that saves as it goes, so that starting it again resumes it.
class JobControl : public QWidget {
  Q_OBJECT

 public:
  using Job = std::function<void(const Monitor&)>;

  // `make_job` runs on the window's thread at each start, and may throw for bad input.
  JobControl(Session& session, const std::function<Job()>& make_job);

  bool is_running() const { return running_; }
  void pause();

 Q_SIGNALS:
  void running_changed(bool running);

 private:
  void start(Job job);
  void show_state(bool running, const QString& task, double share);

  Session& session_;
  QPushButton* button_;
  QProgressBar* progress_;
  QLabel* task_;
  bool running_ = false;
  JobThread thread_;
};

}  // namespace abft
