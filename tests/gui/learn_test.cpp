#include "tests/gui/fixture.h"
#include "ui/learn/learn_page.h"

namespace abft::test {
namespace {

TEST_F(Window, ALessonStepsThroughAFlipOfOnesOwn) {
  press("Ctrl+4");
  auto& accurate = part<QTableWidget>("accurate");
  auto& approximate = part<QTableWidget>("approximate");
  const auto counter = [&](const char* name) { return part<QLabel>(name).text().section(", ", 1); };
  EXPECT_EQ(accurate.item(1, 4)->text(), "1") << "The second row of Y is -4, -5.5, 5 and 5.5.";
  click("bit25");  // Takes the lesson's flip back.
  click(accurate, accurate.model()->index(0, 1));
  click("bit20");
  EXPECT_EQ(approximate.item(0, 1)->text(), "4.5 !");
  click("next");
  EXPECT_THAT(accurate.item(4, 4)->toolTip().toStdString(), HasSubstr("They are 0.5 apart"));
  click("next");
  EXPECT_EQ(accurate.item(0, 4)->text(), "Δ0.5");
  click("next");
  EXPECT_EQ(accurate.item(0, 1)->text(), "4 ✓");
  EXPECT_THAT(accurate.item(0, 1)->toolTip().toStdString(), HasSubstr("-7.5 − ((-5.5) + (-2) + (-4)) = 4"));
  EXPECT_EQ(approximate.item(0, 1)->text(), "4.5 !");
  // KN + MN + 2K to detect, and 2K(m + n) + 2mn to repair.
  EXPECT_EQ(counter("approximate_counter"), "40 for checks");
  EXPECT_EQ(counter("accurate_counter"), "136 for checks");

  type(*part<QWidget>("learn_t1").findChild<QLineEdit*>(), "0");
  type(*part<QWidget>("learn_t2").findChild<QLineEdit*>(), "0");
  QTest::keyClick(&part<QWidget>("learn_block"), Qt::Key_Up);
  QTest::keyClick(&part<QWidget>("learn_block"), Qt::Key_Up);
  EXPECT_EQ(approximate.item(0, 1)->text(), "4 ✓");
  EXPECT_EQ(counter("approximate_counter"), "112 for checks");
  click("back");
  EXPECT_EQ(approximate.item(0, 1)->text(), "4.5 ?");

  const LessonState state = part<LearnPage>().state();
  answer_with(scratch.path("mine.lesson"));
  click("save_lesson");
  QTest::keyClick(&part<QComboBox>("lessons"), Qt::Key_Down);
  EXPECT_NE(part<LearnPage>().state(), state);
  drop(scratch.path("mine.lesson"));
  EXPECT_EQ(part<LearnPage>().state(), state);
}

TEST_F(Window, APresentationRunsThroughAllLessonsToTheRealNetwork) {
  const int usual = part<QLabel>("value").fontMetrics().height();
  press("F5");
  EXPECT_GT(part<QLabel>("value").fontMetrics().height(), 1.3 * usual);
  EXPECT_FALSE(window.menuBar()->isVisible());
  for (std::size_t step = 0; step < lessons().size() * kStepNames.size(); ++step) click("next");
  click("onward");
  EXPECT_TRUE(part<Plot>("accuracy_plot").isVisible());
  EXPECT_TRUE(window.menuBar()->isVisible());
  EXPECT_EQ(part<QLabel>("value").fontMetrics().height(), usual);
}

}  // namespace
}  // namespace abft::test
