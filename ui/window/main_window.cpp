#include "ui/window/main_window.h"

#include "engine/config/config_file.h"
#include "engine/model/import/locate.h"
#include "ui/layers/layer_table.h"
#include "ui/paper/paper_page.h"
#include "ui/plots/curves_view.h"
#include "ui/plots/histogram_plot.h"
#include "ui/settings/run_settings.h"
#include "ui/settings/settings_panel.h"
#include "ui/text.h"
#include "ui/tune/tune_page.h"
#include "ui/window/banner.h"
#include "ui/window/open_dialog.h"
#include "ui/window/recent_menu.h"
#include "ui/window/summary.h"

namespace abft {
namespace {

constexpr const char* kConfigFilter = "Configs (*.json);;All files (*)";

QWidget* stacked(QBoxLayout::Direction direction, std::initializer_list<std::pair<QWidget*, int>> parts) {
  auto* widget = new QWidget;
  auto* layout = new QBoxLayout(direction, widget);
  layout->setContentsMargins({});
  for (const auto& [part, stretch] : parts) layout->addWidget(part, stretch);
  return widget;
}

QSplitter* split(Qt::Orientation orientation, QWidget* first, QWidget* second, const QList<int>& sizes) {
  auto* splitter = new QSplitter(orientation);
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(first);
  splitter->addWidget(second);
  splitter->setSizes(sizes);
  return splitter;
}

}  // namespace

MainWindow::MainWindow(Session& session)
    : session_(session), banner_(new Banner), pages_(new QTabWidget), tune_page_(new TunePage(session)) {
  setWindowTitle("ABFT Explorer[*]");
  setAcceptDrops(true);
  QWidget* explore = stacked(QBoxLayout::TopToBottom, {{make_summary(session), 0}, {make_panes(), 1}});
  explore->layout()->setContentsMargins(0, 4, 0, 0);
  pages_->setDocumentMode(true);
  pages_->addTab(explore, "E&xplore");
  pages_->addTab(tune_page_, "&Tune");
  pages_->addTab(make_paper_page(session), "&Paper");
  QWidget* centre = stacked(QBoxLayout::TopToBottom, {{banner_, 0}, {pages_, 1}});
  centre->layout()->setContentsMargins(8, 4, 8, 0);
  setCentralWidget(centre);
  add_actions();
  connect_messages();
  resize(QSize(1440, 860).boundedTo(screen()->availableSize()));
}

QWidget* MainWindow::make_panes() {
  auto* settings = new SettingsPanel(session_);
  auto* table = new LayerTable(session_);
  auto* msd = new HistogramPlot(session_, Field::t1);
  auto* rcsd = new HistogramPlot(session_, Field::t2);
  connect(table, &LayerTable::targets_changed, settings, &SettingsPanel::set_targets);
  for (HistogramPlot* plot : {msd, rcsd})
    connect(table, &LayerTable::targets_changed, plot, &HistogramPlot::set_targets);
  table->setFocus();
  QWidget* layers = stacked(QBoxLayout::TopToBottom, {{table, 1}, {make_coverage(session_), 0}});
  QWidget* histograms = stacked(QBoxLayout::TopToBottom, {{msd, 1}, {rcsd, 1}});
  return split(Qt::Vertical,
               stacked(QBoxLayout::LeftToRight, {{settings, 0}, {make_curves_view(session_), 1}}),
               split(Qt::Horizontal, layers, histograms, {7000, 3000}), {4700, 5300});
}

void MainWindow::add_actions() {
  QMenu* file = menuBar()->addMenu("&File");
  QAction* open = file->addAction("&Open model and data…", QKeySequence::Open, this,
                                  [this] { ask_what_to_open(session_.setup()); });
  file->addMenu(make_recent_menu(session_, this));
  file->addSeparator();
  QAction* import_config =
      file->addAction("&Import config…", QKeySequence("Ctrl+I"), this, &MainWindow::ask_what_to_import);
  QAction* export_config =
      file->addAction("&Export config…", QKeySequence::Save, this, &MainWindow::ask_where_to_export);
  file->addSeparator();
  file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

  QAction* undo = session_.history().createUndoAction(this);
  QAction* redo = session_.history().createRedoAction(this);
  undo->setShortcuts(QKeySequence::Undo);
  redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
  undo->setIconText("Undo");
  redo->setIconText("Redo");
  auto* stop = new QAction("Stop", this);
  stop->setObjectName("stop");
  stop->setShortcut(QKeySequence("Ctrl+."));
  connect(stop, &QAction::triggered, this,
          [this] { session_.is_busy() ? session_.stop() : session_.resume(); });
  menuBar()->addMenu("&Edit")->addActions({undo, redo, stop});

  QToolBar* bar = addToolBar("Tools");
  bar->setMovable(false);
  bar->toggleViewAction()->setVisible(false);
  bar->addActions({open, import_config, export_config});
  bar->addSeparator();
  bar->addActions({undo, redo});
  bar->addWidget(make_run_settings(session_));
  add_status_bar(*stop);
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
    stop.setText(session_.is_busy() || session_.is_complete() ? "Stop" : "Resume");
    stop.setEnabled(session_.is_busy() || (session_.study() && !session_.is_complete()));
  };
  connect(&session_, &Session::activity_changed, this, show_activity);
  connect(&session_, &Session::results_changed, this, [this, show_activity] {
    if (!session_.is_opening())
      show_activity(session_.is_busy()       ? "Measuring the curves"
                    : session_.is_complete() ? "Curves done"
                                             : "Curves stopped",
                    session_.progress());
  });
}

void MainWindow::connect_messages() {
  connect(&session_, &Session::failed, this,
          [this](const QString& message) { banner_->show_message(message); });
  connect(&session_, &Session::informed, this,
          [this](const QString& message) { statusBar()->showMessage(message, 10'000); });
  connect(&session_.history(), &QUndoStack::indexChanged, banner_, &QWidget::hide);
  connect(&session_.history(), &QUndoStack::cleanChanged, this,
          [this](bool clean) { setWindowModified(!clean); });
  connect(&session_, &Session::open_failed, this,
          [this](const QString& message, const Setup& tried, bool mismatch) {
            unmatched_ = mismatch ? std::optional(tried) : std::nullopt;
            banner_->show_message(message, "Choose again…", [this, tried] { ask_what_to_open(tried); });
          });
  connect(&session_, &Session::imported_for_other, this, [this](const Setup& exported, bool applied) {
    const QString origin =
        "It was exported for " + qt(exported.model.name) + " on " + qt(exported.data) + '.';
    banner_->show_message(
        (applied ? "The config is applied to the open model and data." : banner_->message()) + ' ' + origin,
        "Open those", [this, exported] { session_.open(exported); });
  });
  connect(&session_, &Session::opened, this, [this] {
    unmatched_.reset();
    banner_->hide();
    const auto brief = [](const std::string& name) {
      return QFileInfo(qt(portable_name(name))).fileName().replace("[*]", "[*][*]");
    };
    setWindowTitle(brief(session_.setup().model.name) + " on " + brief(session_.setup().data) +
                   "[*] – ABFT Explorer");
  });
}

void MainWindow::ask_what_to_open(const Setup& start) {
  auto* dialog = new OpenDialog(start, this);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QDialog::accepted, this, [this, dialog] { session_.open(dialog->setup()); });
  dialog->open();
}

void MainWindow::ask_what_to_import() {
  const QString path =
      QFileDialog::getOpenFileName(this, "Import config", QFileInfo(config_path_).path(), kConfigFilter);
  if (path.isEmpty()) return;
  config_path_ = path;
  session_.import_config(path.toStdString());
}

bool MainWindow::ask_where_to_export() {
  QFileDialog dialog(this, "Export config", config_path_, kConfigFilter);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix("json");
  if (dialog.exec() != QDialog::Accepted) return false;
  config_path_ = dialog.selectedFiles().front();
  return session_.export_config(config_path_.toStdString());
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (session_.history().isClean()) return;
  QMessageBox question(QMessageBox::Question, "ABFT Explorer", "Export your settings before closing?",
                       QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, this);
  question.button(QMessageBox::Save)->setText("Export…");
  const int answer = question.exec();
  event->setAccepted(answer == QMessageBox::Discard ||
                     (answer == QMessageBox::Save && ask_where_to_export()));
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  const QList<QUrl> urls = event->mimeData()->urls();
  if (!urls.empty() && std::ranges::all_of(urls, &QUrl::isLocalFile)) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  Setup setup = unmatched_.value_or(session_.setup());
  std::optional<Path> config;
  bool opens = false;
  for (const QUrl& url : event->mimeData()->urls()) {
    const Path path = url.toLocalFile().toStdString();
    if (extension_of(path) == ".study") {
      event->acceptProposedAction();
      pages_->setCurrentWidget(tune_page_);
      return tune_page_->open_study(path);
    }
    if (looks_like_model(path)) {
      setup.use_model(path);
    } else if (extension_of(path) == ".json") {
      config = path;
      continue;
    } else {
      setup.use_data(path);
    }
    opens = true;
  }
  event->acceptProposedAction();
  if (config && !opens) return session_.import_config(*config);
  session_.attempt([&] {
    if (config) {
      setup.config = read_config(*config).config;
      setup.config_path = *config;
    }
    session_.open(setup);
  });
}

}  // namespace abft
