#include "ui/session/job_control.h"

#include <QGridLayout>

#include "engine/common/error.h"
#include "ui/session/job_messages.h"
#include "ui/text.h"

namespace abft {
namespace {

constexpr int kSteps = 1000;

}  // namespace

JobControl::JobControl(Session& session, const std::function<Job()>& make_job, Work work)
    : session_(session),
      make_job_(make_job),
      standalone_(work == Work::standalone),
      button_(new QPushButton),
      progress_(new QProgressBar),
      task_(plain_label()) {
  button_->setObjectName("start");
  progress_->setTextVisible(false);
  task_->setObjectName("task");
  task_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->addWidget(button_, 0, 0);
  grid->addWidget(progress_, 0, 1);
  grid->addWidget(task_, 1, 0, 1, 2);
  show_state(false, {}, 0);
  button_->setProperty("primary", true);
  connect(button_, &QPushButton::clicked, this, [this] { running_ ? pause() : start(); });
  if (!standalone_) connect(&session.sources, &Sources::about_to_open, this, &JobControl::pause);
}

void JobControl::start() {
  session_.messages.attempt([&] {
    if (!standalone_ && (!session_.sources.evaluator() || session_.sources.is_opening()))
      throw InputError("Open a model and data first.");
    run(make_job_());
  });
}

void JobControl::run(Job job) {
  if (!standalone_) session_.stop();  // The job gets all cores.
  show_state(true, "Starting", -1);
  thread_.submit([this, job = std::move(job)](const std::stop_token& stop) {
    try {
      job(monitor_for(*this, stop,
                      [this](const QString& task, double share) { show_state(true, task, share); }));
      post(*this, stop, [this] {
        show_state(false, "Done", 1);
        Q_EMIT finished();
      });
    } catch (const std::exception& error) {
      post(*this, stop, [this, message = message_of(error)] {
        show_state(false, "Failed. The message is above.", 0);
        Q_EMIT session_.messages.failed(message);
      });
    }
  });
}

void JobControl::pause() {
  thread_.stop();
  if (running_)
    show_state(false, standalone_ ? "Stopped" : "Paused. Start goes on from here.",
               std::max(progress_->value(), 0) / double{kSteps});
}

void JobControl::show_state(bool running, const QString& task, double share) {
  button_->setText(!running ? "Start" : standalone_ ? "Stop" : "Pause");
  task_->setText(task);
  progress_->setMaximum(share < 0 ? 0 : kSteps);
  progress_->setValue(static_cast<int>(share * kSteps));
  if (std::exchange(running_, running) != running) Q_EMIT running_changed(running);
}

}  // namespace abft
