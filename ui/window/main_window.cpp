#include "ui/window/main_window.h"

#include <QApplication>
#include <QClipboard>
#include <QCloseEvent>
#include <QFileInfo>
#include <QMenuBar>
#include <QMimeData>
#include <QStatusBar>
#include <QToolBar>
#include <QToolButton>

#include "engine/config/command_line.h"

#include "ui/learn/learn_page.h"
#include "ui/numerics/numerics_page.h"
#include "ui/paper/paper_page.h"
#include "ui/results/results_page.h"
#include "ui/settings/run_settings.h"
#include "ui/text.h"
#include "ui/tune/tune_page.h"
#include "ui/widgets.h"
#include "ui/window/appearance.h"
#include "ui/window/banner.h"
#include "ui/window/recent_menu.h"

namespace abft {

MainWindow::MainWindow(Session& session)
    : session_(session), banner_(new Banner), pages_(new QTabWidget), documents_(session, *banner_, *this) {
  setWindowTitle("ABFT Explorer[*]");
  setWindowIcon(application_icon());
  setAcceptDrops(true);
  add_pages();
  QWidget* centre = stacked(QBoxLayout::TopToBottom, {{banner_, 0}, {pages_, 1}});
  centre->layout()->setContentsMargins(8, 4, 8, 0);
  setCentralWidget(centre);
  add_file_menu();
  add_edit_menu();
  add_view_menu();
  menuBar()->addMenu("&Help")->addAction("&About ABFT Explorer", QKeySequence("F1"), this,
                                         [this] { show_about(*this); });
  connect_messages();
  restore_layout(*this);
}

void MainWindow::add_pages() {
  pages_->setObjectName("pages");
  pages_->tabBar()->setAccessibleName("Pages");
  pages_->setDocumentMode(true);
  explore_ = make_explore_page(session_);
  pages_->addTab(explore_.widget, "Explore");
  auto* tune = new TunePage(session_);
  pages_->addTab(tune, "Tune");
  pages_->addTab(make_paper_page(session_), "Paper");
  learn_ = new LearnPage(session_);
  pages_->addTab(learn_, "Learn");
  pages_->addTab(make_numerics_page(session_), "Numerics");
  connect(&documents_, &Documents::results_chosen, this, [this](const Path& path) {
    session_.messages.attempt([&] {
      QWidget* page = make_results_page(session_, read_printed_results(path));
      session_.files.note_opened(SavedWork::Document::results, path);
      delete std::exchange(results_, page);
      pages_->setCurrentIndex(pages_->addTab(page, "Results"));
    });
  });
  connect(&documents_, &Documents::tuning_chosen, this, [this, tune](const Path& path) {
    pages_->setCurrentWidget(tune);
    tune->open_study(path);
  });
  connect(&documents_, &Documents::lesson_chosen, this, [this](const Path& path) {
    pages_->setCurrentWidget(learn_);
    learn_->open_lesson(path);
  });
  connect(learn_, &LearnPage::network_wanted, this, [this] {
    present(false);
    pages_->setCurrentIndex(0);
    explore_.views->setCurrentIndex(0);
    explore_.ber->setFocus();
  });
  connect(learn_, &LearnPage::presentation_wanted, this, [this] { present(!presenting_); });
  connect(&session_.files, &SavedWork::study_restored, this, [this] { pages_->setCurrentIndex(0); });
}

void MainWindow::add_file_menu() {
  QMenu* file = menuBar()->addMenu("&File");
  Documents* documents = &documents_;
  QAction* open = file->addAction("&Open model and data…", QKeySequence::Open, this,
                                  [this] { documents_.ask_what_to_open(session_.sources.setup()); });
  file->addMenu(make_recent_menu(session_, this));
  file->addSeparator();
  file->addAction("Open s&tudy…", QKeySequence("Ctrl+Shift+O"), documents, &Documents::ask_for_study);
  file->addAction("Open res&ults…", QKeySequence("Ctrl+R"), documents, &Documents::ask_for_results);
  QAction* save =
      file->addAction("&Save study", QKeySequence::Save, this, [this] { documents_.save_study(false); });
  file->addAction("Save &as…", QKeySequence("Ctrl+Shift+S"), this, [this] { documents_.save_study(true); });
  file->addSeparator();
  QAction* import_config =
      file->addAction("&Import config…", QKeySequence("Ctrl+I"), documents, &Documents::ask_what_to_import);
  QAction* export_config =
      file->addAction("&Export config…", QKeySequence("Ctrl+E"), documents, &Documents::ask_where_to_export);
  file->addSeparator();
  file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

  tools_ = addToolBar("Tools");
  tools_->setMovable(false);
  tools_->toggleViewAction()->setVisible(false);
  tools_->addActions({open, save, import_config, export_config});
  tools_->addSeparator();
}

void MainWindow::add_edit_menu() {
  QMenu* edit = menuBar()->addMenu("&Edit");
  QAction* undo = session_.editor.history().createUndoAction(this);
  QAction* redo = session_.editor.history().createRedoAction(this);
  undo->setShortcuts(QKeySequence::Undo);
  redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
  undo->setIconText("Undo");
  redo->setIconText("Redo");
  edit->addActions({undo, redo});
  edit->addSeparator();
  QAction* pin = edit->addAction("&Pin run", QKeySequence("Ctrl+P"), &session_.pins, &Pins::pin);
  pin->setToolTip("Keep this run as a baseline for the curves and the Pinned view");
  edit->addAction("Copy as &command line", QKeySequence("Ctrl+Shift+C"), this, [this] {
    if (!session_.sources.evaluator()) return;
    Run run = session_.measurements.current_run();
    if (run.results.current.samples > 0) run.from.selection.samples = run.results.current.samples;
    QApplication::clipboard()->setText(qt(command_line_for(run.results.current.config, run.from)));
    const Shipped shipped = run.results.current.config.shipped.for_weights(run.from.model_sha256);
    Q_EMIT session_.messages.informed(
        shipped.numbers && shipped.file.empty()
            ? "Copied the command. It lacks this study's exported thresholds: export "
              "the config, and add --thresholds FILE."
            : "Copied the command that repeats these figures.");
  });
  edit->addAction("&Filter layers", QKeySequence::Find, this, [this] {
    pages_->setCurrentIndex(0);
    explore_.filter->setFocus();
  });
  QAction* stop = edit->addAction("Stop", QKeySequence("Ctrl+."), this, [this] {
    session_.is_busy() ? session_.stop() : session_.measurements.resume();
  });
  stop->setObjectName("stop");
  tools_->addActions({undo, redo, pin});
  tools_->addWidget(make_run_settings(session_));
  add_status_bar(*stop);
}

void MainWindow::add_view_menu() {
  QMenu* view = menuBar()->addMenu("&View");
  for (const auto& entry : {std::pair{pages_, "Ctrl+%1"}, std::pair{explore_.views, "Alt+%1"}}) {
    QTabWidget* tabs = entry.first;
    for (int index = 0; index < tabs->count(); ++index) {
      view->addAction(tabs->tabText(index), QKeySequence(QString(entry.second).arg(index + 1)), this,
                      [this, tabs, index] {
                        if (tabs != pages_) pages_->setCurrentIndex(0);
                        tabs->setCurrentIndex(index);
                      });
    }
    view->addSeparator();
  }
  // The window holds these too, as a hidden menu bar takes its shortcuts with it.
  addAction(view->addAction("&Presentation", QKeySequence("F5"), this, [this] { present(!presenting_); }));
  leave_ = addAction("Leave the presentation", Qt::Key_Escape, this, [this] { present(false); });
  leave_->setEnabled(false);
  add_theme_menu(*view);
}

void MainWindow::present(bool presenting) {
  if (std::exchange(presenting_, presenting) == presenting) return;
  for (QWidget* part : std::initializer_list<QWidget*>{menuBar(), tools_, statusBar(), pages_->tabBar()})
    part->setVisible(!presenting);
  leave_->setEnabled(presenting);
  pages_->setCurrentWidget(learn_);
  learn_->set_large_type(presenting);
  setWindowState(windowState().setFlag(Qt::WindowFullScreen, presenting));
}

void MainWindow::add_status_bar(QAction& stop) {
  constexpr int kSteps = 1000;
  QLabel* task = plain_label();
  auto* progress = new QProgressBar;
  progress->setFixedWidth(200);
  auto* button = new QToolButton;
  button->setDefaultAction(&stop);
  button->setMinimumWidth(fontMetrics().horizontalAdvance("Resume") + 20);
  for (QWidget* part : std::initializer_list<QWidget*>{task, progress, button})
    statusBar()->addPermanentWidget(part);
  const auto show_activity = [=, this, &stop](const QString& name, double share) {
    task->setText(name);
    progress->setMaximum(share < 0 ? 0 : kSteps);
    progress->setValue(static_cast<int>(share * kSteps));
    stop.setText(session_.is_busy() || session_.measurements.is_complete() ? "Stop" : "Resume");
    stop.setEnabled(session_.is_busy() ||
                    (session_.sources.evaluator() && !session_.measurements.is_complete()));
  };
  const auto show_progress = [this, show_activity] {
    if (!session_.sources.is_opening())
      show_activity(session_.is_busy()                    ? "Measuring the curves"
                    : session_.measurements.is_complete() ? "Curves done"
                                                          : "Curves stopped",
                    session_.measurements.progress());
  };
  connect(&session_.sources, &Sources::activity_changed, this, show_activity);
  connect(&session_.measurements, &Measurements::activity_changed, this,
          [this, show_activity](const QString& name, double share) {
            if (!session_.sources.is_opening()) show_activity(name, share);
          });
  connect(&session_.sources, &Sources::opening_ended, this, show_progress);
  connect(&session_.measurements, &Measurements::changed, this, show_progress);
}

void MainWindow::connect_messages() {
  connect(&session_.messages, &Messages::failed, this,
          [this](const QString& message) { banner_->show_message(message); });
  connect(&session_.messages, &Messages::informed, this,
          [this](const QString& message) { statusBar()->showMessage(message, 10'000); });
  connect(&session_.editor.history(), &QUndoStack::indexChanged, banner_, &QWidget::hide);
  connect(&session_.files, &SavedWork::modified_changed, this,
          [this] { setWindowModified(session_.files.is_modified()); });
  connect(&session_.sources, &Sources::opened, this, [this] {
    const auto brief = [](const std::string& name) {
      return QFileInfo(qt(portable_name(name))).fileName().replace("[*]", "[*][*]");
    };
    setWindowTitle(brief(session_.sources.setup().model.name) + " on " +
                   brief(session_.sources.setup().data) + "[*] – ABFT Explorer");
  });
}

void MainWindow::closeEvent(QCloseEvent* event) {
  event->setAccepted(documents_.may_drop_work());
  present(false);
  remember_layout(*this);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  const QList<QUrl> urls = event->mimeData()->urls();
  if (!urls.empty() && std::ranges::all_of(urls, &QUrl::isLocalFile)) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  event->acceptProposedAction();
  documents_.open_dropped(event->mimeData()->urls());
}

}  // namespace abft
