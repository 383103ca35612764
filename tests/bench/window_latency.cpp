// Times the window while it is busy: window_latency [MODEL [DATA]]
#include <fmt/format.h>

#include <QTest>

#include "engine/common/stopwatch.h"
#include "engine/model/process.h"
#include "ui/plots/plot.h"
#include "ui/window/main_window.h"

int main(int argc, char** argv) {
  using namespace abft;
  configure_process();
  const double loading = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;  // Of the shared libraries.
  const Stopwatch launch;
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("abft-explorer-bench");
  Session session({.model = {argc > 1 ? argv[1] : kDemoModel}, .data = argc > 2 ? argv[2] : ""});
  session.sources.open(session.sources.setup());
  MainWindow window(session);
  window.show();

  bool drawn = false;
  bool curve_drawn = false;
  QObject::connect(window.findChild<Plot*>("quality_plot"), &Plot::afterReplot, [&] {
    drawn = !session.measurements.current_is_stale();
    curve_drawn = drawn && !session.measurements.is_stale(session.measurements.results().curves.front());
  });
  const auto wait_for = [](const bool& flag) {
    while (!flag) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  };
  wait_for(drawn);
  fmt::print("First estimate: {:.0f} ms\n", 1e3 * (loading + launch.seconds()));
  wait_for(curve_drawn);
  fmt::print("First curve: {:.0f} ms\n", 1e3 * (loading + launch.seconds()));

  double longest_stall = 0;
  Stopwatch since_beat;
  QTimer heartbeat;
  heartbeat.setTimerType(Qt::PreciseTimer);
  heartbeat.callOnTimeout(
      [&] { longest_stall = std::max(longest_stall, std::exchange(since_beat, {}).seconds()); });
  heartbeat.start(1);

  // Every value is new, so no estimate comes from memory.
  std::vector<double> waits;
  for (int edit = 0; edit < 40; ++edit) {
    const Field field = std::array{Field::ber, Field::t1, Field::t2, Field::block}.at(edit % 4);
    const LayerIndices targets = edit % 8 < 4
                                     ? LayerIndices()
                                     : LayerIndices{edit % static_cast<int>(session.sources.layers().size())};
    const Stopwatch watch;
    session.editor.edit(targets, field,
                        field == Field::ber ? QString("%1e-8").arg(2 + edit) : QString::number(edit + 2));
    drawn = false;
    wait_for(drawn);
    waits.push_back(1e3 * watch.seconds());
    QTest::qWait(300);
  }
  std::ranges::sort(waits);
  fmt::print("Edit to estimate on screen, over {} edits: median {:.0f} ms, longest {:.0f} ms\n", waits.size(),
             waits[waits.size() / 2], waits.back());
  // Every view and page, while its own curves are measured.
  window.findChild<QTabWidget*>("pages")->setCurrentIndex(1);
  for (const char* name : {"views", "pages"}) {
    auto* tabs = window.findChild<QTabWidget*>(name);
    for (int index = 0; index < tabs->count(); ++index) {
      tabs->setCurrentIndex(index);
      session.editor.edit({}, Field::ber, QString("%1e-9").arg(2 + index));
      QTest::qWait(2000);
    }
  }
  fmt::print("Longest stall of the event loop: {:.0f} ms\n", 1e3 * longest_stall);
}
