#include "ui/window/main_window.h"

#include <QApplication>
#include <QClipboard>
#include <QCloseEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QStatusBar>
#include <QToolButton>

#include "engine/config/command_line.h"
#include "ui/accelerator/accelerator_page.h"
#include "ui/learn/learn_page.h"
#include "ui/numerics/numerics_page.h"
#include "ui/overview/overview_page.h"
#include "ui/paper/paper_page.h"
#include "ui/plots/figure_dialog.h"
#include "ui/runs/runs_page.h"
#include "ui/text.h"
#include "ui/tune/tune_page.h"
#include "ui/widgets.h"
#include "ui/window/banner.h"
#include "ui/window/help.h"
#include "ui/window/recent_menu.h"
#include "ui/window/saved_layout.h"
#include "ui/window/status_bar.h"
#include "ui/window/theme.h"

namespace abft {

Setup opening_setup() { return {.config = {.defaults = {.ber = 1e-6}}}; }

MainWindow::MainWindow(Session& session)
    : session_(session),
      banner_(new Banner),
      pages_(flat_tabs("pages", "Pages")),
      documents_(session, *banner_, *this),
      tools_(stacked(QBoxLayout::LeftToRight, {})) {
  setWindowTitle("ABFT Explorer[*]");
  setWindowIcon(QIcon(qt(resource_path("org.abft.Explorer.svg").string())));
  setAcceptDrops(true);
  add_pages();
  QWidget* centre = stacked(QBoxLayout::TopToBottom, {{banner_, 0}, {pages_, 1}});
  centre->layout()->setContentsMargins(10, 0, 10, 0);
  setCentralWidget(centre);
  add_file_menu();
  add_edit_menu();
  add_view_menu();
  add_help(*menuBar()->addMenu("&Help"), *this);
  connect_messages();
  restore_layout(*this);
}

void MainWindow::add_pages() {
  auto* overview = new OverviewPage(session_);
  layers_ = make_layers_page(session_);
  QWidget* runs = make_runs_page(session_, [this] { documents_.ask_for_runs(); });
  auto* tune = new TunePage(session_);
  learn_ = new LearnPage(session_);
  pages_->addTab(overview, icon_of(Icon::overview), "Overview");
  pages_->addTab(layers_.widget, icon_of(Icon::layers), "Layers");
  pages_->addTab(runs, icon_of(Icon::runs), "Runs");
  pages_->addTab(tune, icon_of(Icon::tune), "Tune");
  pages_->addTab(make_paper_page(session_), icon_of(Icon::paper), "Paper");
  pages_->addTab(learn_, icon_of(Icon::learn), "Learn");
  pages_->addTab(make_numerics_page(session_), icon_of(Icon::numerics), "Numerics");
  pages_->addTab(make_accelerator_page(session_), icon_of(Icon::accelerator), "Accelerator");
  pages_->setCornerWidget(tools_);
  tools_->layout()->setSpacing(2);
  connect(overview, &OverviewPage::opening_wanted, this,
          [this] { documents_.ask_what_to_open(session_.sources.setup()); });
  connect(overview, &OverviewPage::export_wanted, &documents_, &Documents::ask_where_to_export);
  connect(tune, &TunePage::export_wanted, &documents_, &Documents::ask_where_to_export);
  connect(overview, &OverviewPage::tuning_wanted, this, [this, tune] {
    pages_->setCurrentWidget(tune);
    tune->tune_and_apply(session_.measurements.wanted().allowed_drop);
  });
  connect(&documents_, &Documents::runs_added, this, [this, runs] { pages_->setCurrentWidget(runs); });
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
  });
  connect(learn_, &LearnPage::presentation_wanted, this, [this] { present(!presenting_); });
  connect(&session_.files, &SavedWork::study_restored, this, [this, overview] {
    pages_->setCurrentWidget(session_.measurements.results().over == Over::ber ? overview : layers_.widget);
  });
}

void MainWindow::add_tool(QAction* action, Icon icon) {
  auto* tool = new QToolButton;
  action->setIcon(icon_of(icon));
  tool->setProperty("plain", true);
  tool->setIconSize({18, 18});
  tool->setDefaultAction(action);
  tools_->layout()->addWidget(tool);
}

void MainWindow::add_file_menu() {
  QMenu* file = menuBar()->addMenu("&File");
  Documents* documents = &documents_;
  QAction* open = file->addAction("&Open model and data…", QKeySequence::Open, this,
                                  [this] { documents_.ask_what_to_open(session_.sources.setup()); });
  file->addMenu(make_recent_menu(session_, this));
  file->addSeparator();
  file->addAction("Open s&tudy…", QKeySequence("Ctrl+Shift+O"), documents, &Documents::ask_for_study);
  file->addAction("Add &runs…", QKeySequence("Ctrl+R"), documents, &Documents::ask_for_runs);
  QAction* save =
      file->addAction("&Save study", QKeySequence::Save, this, [this] { documents_.save_study(false); });
  file->addAction("Save &as…", QKeySequence("Ctrl+Shift+S"), this, [this] { documents_.save_study(true); });
  file->addSeparator();
  file->addAction("&Import config…", QKeySequence("Ctrl+I"), documents, &Documents::ask_what_to_import);
  file->addAction("&Export config…", QKeySequence("Ctrl+E"), documents, &Documents::ask_where_to_export);
  QAction* figure = file->addAction("Export &figure…", QKeySequence("Ctrl+Shift+E"), this,
                                    [this] { export_figure(session_, *this); });
  file->addSeparator();
  file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

  add_tool(open, Icon::open);
  add_tool(save, Icon::save);
  add_tool(figure, Icon::figure);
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
  QAction* pin = edit->addAction("&Pin run", QKeySequence("Ctrl+P"), &session_.runs, &Runs::pin);
  pin->setToolTip("Pin this run, to keep it on the plots");
  edit->addAction("Copy as &command line", QKeySequence("Ctrl+Shift+C"), this,
                  &MainWindow::copy_command_line);
  edit->addAction("&Filter layers", QKeySequence::Find, this, [this] {
    pages_->setCurrentWidget(layers_.widget);
    layers_.start_filtering();
  });
  QAction* stop = edit->addAction("Stop", QKeySequence("Ctrl+."), this, [this] {
    session_.is_busy() ? session_.stop() : session_.measurements.resume();
  });
  stop->setObjectName("stop");
  add_tool(pin, Icon::pin);
  add_tool(undo, Icon::undo);
  add_tool(redo, Icon::redo);
  fill_status_bar(*statusBar(), session_, *stop);
}

void MainWindow::copy_command_line() {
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
}

void MainWindow::add_view_menu() {
  QMenu* view = menuBar()->addMenu("&View");
  for (const auto& entry : {std::pair{pages_, "Ctrl+%1"}, std::pair{layers_.views, "Alt+%1"}}) {
    QTabWidget* tabs = entry.first;
    for (int index = 0; index < tabs->count(); ++index) {
      view->addAction(tabs->tabText(index), QKeySequence(QString(entry.second).arg(index + 1)), this,
                      [this, tabs, index] {
                        tabs->setCurrentIndex(index);
                        if (tabs != pages_) pages_->setCurrentWidget(layers_.widget);
                      });
    }
    view->addSeparator();
  }
  // The window holds these too, as a hidden menu bar takes its shortcuts with it.
  addAction(view->addAction("&Presentation", QKeySequence("F5"), this, [this] { present(!presenting_); }));
  leave_ = addAction("Leave the presentation", Qt::Key_Escape, this, [this] { present(false); });
  leave_->setEnabled(false);
  add_theme_menu(*view, *this);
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

void MainWindow::connect_messages() {
  connect(&session_.messages, &Messages::failed, this,
          [this](const QString& message) { banner_->show_message(message); });
  connect(&session_.editor.history(), &QUndoStack::indexChanged, banner_, &QWidget::hide);
  connect(&session_.files, &SavedWork::modified_changed, this,
          [this] { setWindowModified(session_.files.is_modified()); });
  connect(&session_.sources, &Sources::opened, this, [this] {
    const auto brief = [](const std::string& name) { return brief_name(name).replace("[*]", "[*][*]"); };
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
