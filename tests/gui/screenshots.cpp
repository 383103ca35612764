// Makes the manual's pictures: xvfb-run -s "-screen 0 1366x768x24" build/bin/screenshots docs/images
// With a theme's name after the folder, it shoots every page while it is empty, running, done and failed.
#include <QTest>

#include "engine/model/process.h"
#include "ui/plots/plot.h"
#include "ui/session/job_control.h"
#include "ui/window/main_window.h"

namespace abft {
namespace {

class Camera {
 public:
  Camera(const QDir& folder, Index samples)
      : folder_(folder), session_({.selection = {.samples = samples}, .config = opening_setup().config}) {
    window_.resize(window_.screen()->size());
    window_.show();
  }

  void shoot_manual() {
    session_.sources.open(session_.sources.setup());
    shoot_settled("overview");
    session_.sources.select_samples({0, 500});
    session_.editor.edit({}, Field::format, "q8.8");
    session_.editor.edit({}, Field::ber, "3e-7");
    pin_as("8σ");
    for (const Field field : {Field::t1, Field::t2}) session_.editor.edit({}, field, "2sigma");
    session_.editor.edit({5, 6}, Field::block, "8");
    pin_as("2σ");
    turn_to("pages", 2);
    part<QTableWidget>("runs")->selectRow(0);
    shoot_settled("runs");
    trigger("Export &figure…");
    shoot_settled("figure", part<QDialog>("figure_dialog"));
    part<QDialog>("figure_dialog")->close();
    session_.runs.set_saved({});
    shoot_layers();
    run_page(3);
    shoot_settled("tune");
    run_page(6);
    shoot_settled("numerics");
    turn_to("numerics_tables", 3);
    shoot_settled("headroom");
    shoot_accelerator();
    shoot_lessons();
  }

  void shoot_accelerator() {
    Config config{.defaults = {.method = Method::guarded, .ber = 1e-7, .format = format_named("int8")}};
    config.hardware.array = {16, 16};
    session_.editor.change(config, "the accelerator");
    turn_to("pages", 7);
    turn_to("accelerator_views", 1);
    settle();
    control()->start();
    finish_page();
    shoot("undervolting", &window_);
  }

  void shoot_states(const QString& theme) {
    trigger(theme);
    shoot_all_pages("empty");
    session_.sources.open({{"missing.pt2"}});
    settle();
    shoot_all_pages("failed");
    session_.sources.open({{"demo:vit"}, {}, session_.sources.setup().selection});
    wait_for([&] { return !session_.sources.is_opening(); });
    shoot_all_pages("running");
    turn_to("pages", 0);
    pin_as("mine");
    for (const int page : {3, 4, 6}) {
      start_page(page);
      QTest::qWait(page == 6 ? 100 : 5000);
      shoot(QString("working-%1").arg(page), &window_);
      finish_page();
    }
    session_.measurements.resume();
    settle();
    shoot_all_pages("done");
  }

 private:
  template <class Widget>
  Widget* part(const char* name) const {
    return window_.findChild<Widget*>(name);
  }

  static void wait_for(const std::function<bool()>& done) {
    while (!done()) QTest::qWait(50);
    QTest::qWait(300);
  }
  void settle() {
    wait_for([&] { return !session_.is_busy(); });
  }
  void turn_to(const char* tabs, int index) { part<QTabWidget>(tabs)->setCurrentIndex(index); }

  void trigger(const QString& title) {
    for (QAction* action : window_.findChildren<QAction*>()) {
      if (action->text() == title) action->trigger();
    }
  }

  void pin_as(const std::string& name) {
    settle();
    session_.runs.pin();
    session_.runs.rename(session_.runs.all().size() - 1, name);
  }

  void shoot(const QString& name, QWidget* widget) {
    window_.statusBar()->clearMessage();
    QTest::qWait(200);
    widget->grab().save(folder_.filePath(name + ".png"), "PNG", 0);
  }

  void shoot_settled(const QString& name, QWidget* widget = nullptr) {
    settle();
    shoot(name, widget ? widget : &window_);
  }

  void shoot_all_pages(const QString& state) {
    for (int page = 0; page < part<QTabWidget>("pages")->count(); ++page) {
      turn_to("pages", page);
      shoot(QString("%1-%2").arg(state).arg(page), &window_);
    }
  }

  // The one on show.
  JobControl* control() const {
    const QList<JobControl*> all = window_.findChildren<JobControl*>();
    return *std::ranges::find_if(all, &QWidget::isVisible);
  }
  void start_page(int page) {
    turn_to("pages", page);
    control()->start();
  }
  void finish_page() {
    wait_for([&] { return !control()->is_running(); });
  }
  void run_page(int page) {
    start_page(page);
    finish_page();
  }

  void shoot_layers() {
    turn_to("pages", 1);
    session_.selection.select({4});
    shoot_settled("layers");
    turn_to("network", 1);
    shoot_settled("table", part<QTabWidget>("network"));
    turn_to("network", 0);
    session_.selection.select({});
    auto* views = part<QTabWidget>("views");
    for (const char* name : {"heat-map", "network", "deviations", "mistakes", "bits"}) {
      views->setCurrentIndex(views->currentIndex() + 1);
      if (views->currentIndex() + 1 == views->count()) session_.editor.edit({}, Field::method, "none");
      shoot_settled(name, views);
    }
    views->setCurrentIndex(0);
    session_.editor.edit({}, Field::method, "block-approx");
    settle();
  }

  void shoot_lessons() {
    const auto step = [&](int steps) {
      while (steps-- > 0) part<QPushButton>("next")->click();
    };
    turn_to("pages", 5);
    step(5 * 3 + 3);
    shoot_settled("learn");
    step(5 * 4 + 3);
    shoot_settled("exercise");
    step(3);
    trigger("Dark");
    trigger("&Presentation");
    shoot_settled("presentation");
  }

  QDir folder_;
  Session session_;
  MainWindow window_{session_};
};

}  // namespace
}  // namespace abft

int main(int argc, char** argv) try {
  abft::configure_process();
  const QTemporaryDir home;
  for (const char* name : {"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"}) qputenv(name, home.path().toUtf8());
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("abft-explorer");
  const QString theme = QApplication::arguments().value(2);
  abft::Camera camera(QApplication::arguments().value(1, "."), theme.isEmpty() ? 2000 : 300);
  theme.isEmpty() ? camera.shoot_manual() : camera.shoot_states(theme);
} catch (const std::exception& error) {
  qFatal("%s", error.what());
}
