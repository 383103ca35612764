#include <malloc.h>

#include <random>

#include "tests/gui/fixture.h"

#ifdef __SANITIZE_ADDRESS__
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();
#endif

namespace abft::test {
namespace {

std::size_t bytes_in_use() {
#ifdef __SANITIZE_ADDRESS__
  return __sanitizer_get_current_allocated_bytes();
#else
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#endif
}

TEST_F(Window, EveryControlHasAName) {
  for (const QWidget* widget : window.findChildren<QWidget*>()) {
    const auto* button = qobject_cast<const QAbstractButton*>(widget);
    const QWidget* parent = widget->parentWidget();
    const bool is_part =
        !parent->accessibleName().isEmpty() || parent->isWindow() || widget->objectName().startsWith("qt_");
    if ((widget->focusPolicy() & Qt::TabFocus) == 0 || is_part || widget->inherits("QTabWidget") ||
        (button && !button->text().isEmpty()))
      continue;
    EXPECT_FALSE(widget->accessibleName().isEmpty())
        << widget->metaObject()->className() << ' ' << widget->objectName().toStdString();
  }
}

TEST_F(Window, EveryPageFitsASmallScreenAndCutsNoNumberOff) {
  session.editor.edit({0}, Field::method, "guarded");  // Which brings one more curve, and the most settings.
  session.selection.select({0});
  session.runs.pin();
  part<QTabWidget>("network").setCurrentIndex(1);
  auto& pages = part<QTabWidget>("pages");
  for (int page = 0; page < pages.count(); ++page) {
    SCOPED_TRACE(pages.tabText(page).toStdString());
    pages.setCurrentIndex(page);
    window.resize(1366, 700);
    settle();
    EXPECT_EQ(window.size(), QSize(1366, 700));
    EXPECT_TRUE(window.rect().contains(part<QWidget>("stop_button").mapTo(&window, QPoint(20, 10))));
    for (const Plot* plot : pages.currentWidget()->findChildren<Plot*>()) {
      if (!plot->isVisible() || !plot->chart().notice.empty()) continue;
      EXPECT_THAT((std::array{plot->chart().x.title, plot->chart().y.title}), testing::Each(testing::Ne("")));
    }
    for (const QTableWidget* table : pages.currentWidget()->findChildren<QTableWidget*>()) {
      for (int column = 0;
           table->isVisible() && !table->inherits("abft::MatrixTable") && column < table->columnCount();
           ++column)
        EXPECT_GE(table->columnWidth(column),
                  static_cast<const QAbstractItemView*>(table)->sizeHintForColumn(column))
            << column;
    }
    if (tree().isVisible()) {
      EXPECT_EQ(tree().horizontalScrollBar()->maximum(), 0);
    }
  }
}

TEST_F(Window, TheGlossaryFindsATerm) {
  press("F1");
  QTest::keyClicks(&part<QLineEdit>("glossary_filter"), "msd");
  EXPECT_THAT(part<QTextBrowser>("glossary").toPlainText().toStdString(),
              testing::AllOf(HasSubstr("Matrix sum deviation"), testing::Not(HasSubstr("Failures in time"))));
}

TEST_F(Window, RemembersThemeAndLayout) {
  trigger("Dark");
  settle();
  EXPECT_LT(part<Plot>("quality_plot").grab().toImage().pixelColor(2, 2).lightness(), 60);
  press("Ctrl+3");
  window.resize(1400, 800);
  part<QSplitter>("runs_and_plots").setSizes({450, 250});
  settle();
  window.close();
  QApplication::setPalette(QPalette(Qt::lightGray));
  Session next{{}};
  MainWindow next_window(next);
  next_window.findChild<QTabWidget*>("pages")->setCurrentIndex(2);
  next_window.show();
  ASSERT_TRUE(QTest::qWaitForWindowExposed(&next_window));
  EXPECT_EQ(next_window.size(), QSize(1400, 800));
  EXPECT_NEAR(next_window.findChild<QSplitter*>("runs_and_plots")->sizes()[0],
              part<QSplitter>("runs_and_plots").sizes()[0], 8);
  EXPECT_LT(QApplication::palette().color(QPalette::Base).lightness(), 60);
  trigger("System");
}

TEST_F(Window, AboutNamesTheLicences) {
  QString text;
  QTimer::singleShot(0, [&] {
    text = qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->text();
    QApplication::activeModalWidget()->close();
  });
  trigger("About");
  EXPECT_THAT(text.toStdString(),
              testing::AllOf(HasSubstr("GPL-3.0"), HasSubstr("Apache-2.0"), HasSubstr("Zalando")));
}

void act_at_random(Session& session, const MainWindow& window, std::mt19937& random) {
  const auto below = [&](std::size_t count) { return static_cast<int>(random() % count); };
  const auto turn = [&](const char* name) {
    auto* tabs = window.findChild<QTabWidget*>(name);
    tabs->setCurrentIndex(below(2) == 0 ? below(2) : below(tabs->count()));
  };
  const Field field = kFields.at(below(5));
  const QString method = QStringList{"none", "accurate", "approx", "block-approx"}.at(below(4));
  session.editor.edit(session.selection.layers(), field,
                      field == Field::method ? method
                      : field == Field::ber  ? QString("%1e-8").arg(below(99))
                                             : QString::number(1 + below(64)));
  const int kind = below(40);
  if (kind == 0) session.sources.open({{below(2) == 0 ? "demo:cnn" : "demo:vit"}, {}, {.samples = 48}});
  if (kind == 1) session.sources.select_samples({0, 16 + below(64)});
  if (kind == 2) session.stop();
  if (kind == 3) turn("pages");
  if (kind == 4) session.runs.all().size() < 3 ? session.runs.pin() : session.runs.remove(0);
  if (kind == 5) window.findChild<QCheckBox*>("folded")->toggle();
  if (kind == 6) window.findChild<QListWidget*>("mistakes")->setCurrentRow(0);
  if (kind >= 7 && kind < 11) turn("views");
  if (kind >= 11 && kind < 15) session.editor.history().undo();
  if (kind >= 15 && kind < 25)
    session.selection.select(session.sources.layers().empty() || below(3) == 0
                                 ? LayerIndices()
                                 : LayerIndices{below(session.sources.layers().size())});
  QTest::qWait(below(8) == 0 ? 60 : below(5));
}

TEST(Stress, AThousandRapidEditsLeaveNothingStaleAndNoMemoryBehind) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): a failure has to repeat.
  std::vector<std::size_t> bytes;
  for (int round = 0; round < 5; ++round) {
    {
      Session session{{.selection = {.samples = 48}}};
      MainWindow window(session);
      window.show();
      session.sources.open(session.sources.setup());
      for (int edit = 0; edit < 200; ++edit) act_at_random(session, window, random);
      ASSERT_TRUE(QTest::qWaitFor([&] { return !session.sources.is_opening(); }, kPatience));
      if (!session.sources.evaluator()) continue;
      session.measurements.resume();
      ASSERT_TRUE(QTest::qWaitFor(
          [&] {
            return session.measurements.results().current.samples ==
                       session.sources.evaluator()->selection().samples &&
                   !session.measurements.current_is_stale();
          },
          kPatience));
      const Result fresh =
          Evaluator(session.sources.evaluator()->subject(), session.sources.evaluator()->selection())
              .evaluate(session.editor.active_config());
      EXPECT_EQ(session.measurements.results().current.tally, fresh.tally);
      EXPECT_EQ(session.measurements.results().current.measures[Role::quality].value,
                fresh.measures[Role::quality].value);
      session.editor.edit({}, Field::ber, "1e-5");  // The window goes in mid-run.
      QTest::qWait(20);
    }
    QTest::qWait(50);
    QPixmapCache::clear();
    bytes.push_back(bytes_in_use());
  }
  ASSERT_EQ(bytes.size(), 5);
  // The first rounds fill the libraries' own caches. A round allocates gigabytes in all.
  EXPECT_LT(bytes.back(), bytes[1] + (8 << 20)) << testing::PrintToString(bytes);
  RecordProperty("bytes_after_each_round", testing::PrintToString(bytes));
}

}  // namespace
}  // namespace abft::test
