// Makes the manual's pictures: xvfb-run -s "-screen 0 1366x768x24" build/bin/screenshots docs/images
#include <QTest>

#include "engine/model/process.h"
#include "ui/plots/plot.h"
#include "ui/session/job_control.h"
#include "ui/window/main_window.h"

int main(int argc, char** argv) {
  using namespace abft;
  configure_process();
  const QTemporaryDir home;
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"}) qputenv(name, home.path().toUtf8());
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("abft-explorer");
  const QDir folder(QApplication::arguments().value(1, "."));
  Session session(
      {.selection = {.samples = 500}, .config = {1, {.ber = 3e-7, .format = NumberFormat::fixed(8, 8)}}});
  MainWindow window(session);
  session.sources.open(session.sources.setup());
  window.show();

  const auto wait_for = [](const std::function<bool()>& done) {
    while (!done()) QTest::qWait(50);
    QTest::qWait(500);
  };
  const auto settle = [&] { wait_for([&] { return !session.is_busy(); }); };
  const auto turn_to = [&](const char* tabs, int index) {
    window.findChild<QTabWidget*>(tabs)->setCurrentIndex(index);
    settle();
    return window.findChild<QTabWidget*>(tabs);
  };
  const auto shoot = [&](QWidget* part, const QString& name) {
    window.statusBar()->clearMessage();
    settle();
    part->grab().save(folder.filePath(name + ".png"), "PNG", 0);
  };
  settle();
  session.pins.pin();
  for (const Field field : {Field::t1, Field::t2}) session.editor.edit({}, field, "2sigma");
  session.editor.edit({5, 6}, Field::block, "8");
  session.selection.select({4});
  shoot(&window, "explore");
  session.selection.select({});
  for (int index = 1; const char* name : {"heat-map", "network", "overview"})
    shoot(turn_to("views", index++), name);
  QWidget* views = turn_to("views", 4);
  window.findChild<QTableWidget*>("mistakes")->selectRow(1);
  session.selection.select({3});
  wait_for([&] { return !window.findChild<QLabel*>("caption")->text().isEmpty(); });
  shoot(views, "mistakes");
  session.selection.select({});
  shoot(turn_to("views", 5), "pinned");

  session.editor.edit({}, Field::method, "none");
  shoot(turn_to("views", 6), "bits");
  session.editor.edit({}, Field::method, "guarded");
  turn_to("views", 0);
  shoot(&window, "guarded");
  session.editor.edit({}, Field::method, "block-approx");

  const QWidget* tune = turn_to("pages", 1)->currentWidget();
  tune->findChild<QPushButton*>("start")->click();
  wait_for([&] { return !tune->findChild<JobControl*>()->is_running(); });
  shoot(window.centralWidget(), "tune");

  auto* lab = window.findChild<QWidget*>("numerics_page");
  turn_to("pages", window.findChild<QTabWidget*>("pages")->indexOf(lab));
  lab->findChild<QPushButton*>("start")->click();
  wait_for([&] { return !lab->findChild<JobControl*>()->is_running(); });
  shoot(window.centralWidget(), "numerics");
  turn_to("numerics_tables", 3);
  shoot(window.centralWidget(), "headroom");

  turn_to("pages", 3);
  for (int step = 0; step < 5 * 3 + 3; ++step) window.findChild<QPushButton*>("next")->click();
  shoot(window.centralWidget(), "learn");
  for (int step = 0; step < 11; ++step) window.findChild<QPushButton*>("next")->click();
  for (QAction* action : window.findChildren<QAction*>()) {
    if (action->text() == "Dark" || action->text() == "&Presentation") action->trigger();
  }
  shoot(&window, "presentation");
}
