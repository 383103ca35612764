#include "ui/window/status_bar.h"

#include <QAction>
#include <QProgressBar>
#include <QToolButton>

#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {

void fill_status_bar(QStatusBar& bar, Session& session, QAction& stop) {
  constexpr int kSteps = 1000;
  QLabel* task = faint_label();
  task->setWordWrap(false);
  auto* progress = new QProgressBar;
  progress->setFixedWidth(160);
  progress->setTextVisible(false);
  auto* button = new QToolButton;
  button->setObjectName("stop_button");
  button->setProperty("plain", true);
  button->setDefaultAction(&stop);
  button->setMinimumWidth(bar.fontMetrics().horizontalAdvance("Resume") + 20);
  bar.setSizeGripEnabled(false);
  for (QWidget* part : std::initializer_list<QWidget*>{task, progress, button}) bar.addPermanentWidget(part);
  const auto show_activity = [=, &session, &stop](const QString& name, double share) {
    const bool is_at_rest =
        !session.is_busy() && (!session.sources.evaluator() || session.measurements.is_complete());
    task->setText(name);
    progress->setMaximum(share < 0 ? 0 : kSteps);
    progress->setValue(static_cast<int>(share * kSteps));
    stop.setText(session.is_busy() || is_at_rest ? "Stop" : "Resume");
    stop.setEnabled(!is_at_rest);
  };
  const auto show_progress = [=, &session] {
    if (session.sources.is_opening()) return;
    show_activity(!session.sources.evaluator()         ? "No model is open"
                  : session.is_busy()                  ? "Measuring the curves"
                  : session.measurements.is_complete() ? "Curves measured"
                                                       : "Curves stopped",
                  session.measurements.progress());
  };
  QObject::connect(&session.sources, &Sources::activity_changed, &bar, show_activity);
  QObject::connect(&session.measurements, &Measurements::activity_changed, &bar,
                   [=, &session](const QString& name, double share) {
                     if (!session.sources.is_opening()) show_activity(name, share);
                   });
  QObject::connect(&session.sources, &Sources::opening_ended, &bar, show_progress);
  QObject::connect(&session.measurements, &Measurements::changed, &bar, show_progress);
  QObject::connect(&session.messages, &Messages::informed, &bar,
                   [&bar](const QString& message) { bar.showMessage(message, 10'000); });
  session.sources.is_opening() ? show_activity("Opening", -1) : show_progress();
}

}  // namespace abft
