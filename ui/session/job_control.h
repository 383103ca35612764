#pragma once

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include "ui/session/session.h"

// Runs the long jobs of pages.
namespace abft {

// Start, pause and progress for a long job that saves as it goes, so that starting it again resumes it.
class JobControl : public QWidget {
  Q_OBJECT

 public:
  using Job = std::function<void(const Monitor&)>;

  // A `standalone` one needs no model, and saves nothing, so it stops rather than pauses.
  enum class Work : std::uint8_t { on_the_model, standalone };

  // `make_job` runs on the window's thread at each start, and may throw for bad input.
  JobControl(Session& session, const std::function<Job()>& make_job, Work work = Work::on_the_model);

  bool is_running() const { return running_; }
  void start();
  void pause();

 Q_SIGNALS:
  void running_changed(bool running);
  void finished();

 private:
  void run(Job job);
  void show_state(bool running, const QString& task, double share);

  Session& session_;
  std::function<Job()> make_job_;
  bool standalone_;
  QPushButton* button_;
  QProgressBar* progress_;
  QLabel* task_;
  bool running_ = false;
  JobThread thread_;
};

}  // namespace abft
