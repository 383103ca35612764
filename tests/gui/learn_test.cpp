#include "tests/gui/fixture.h"
#include "ui/learn/learn_page.h"

namespace abft::test {
namespace {

TEST_F(Window, ALessonStepsThroughAFlipOfOnesOwn) {
  press("Ctrl+6");
  auto& accurate = part<QTableWidget>("accurate");
  auto& approximate = part<QTableWidget>("approximate");
  const auto counter = [&](const char* name) { return part<QLabel>(name).text().section(", ", -1); };
  const auto is_lit = [&](const char* table, int row, int column) {
    return part<QTableWidget>(table).item(row, column)->data(Qt::UserRole + 1).toBool();
  };
  EXPECT_THAT(text_of("step_text"), HasSubstr("α is a row of ones"));
  EXPECT_THAT(text_of("arithmetic"), HasSubstr("1 + 3 + 2 + 1 = 7"));
  EXPECT_TRUE(is_lit("w", 2, 0) && !is_lit("w", 2, 1));
  EXPECT_EQ(accurate.item(1, 4)->text(), "1") << "The second row of Y is -4, -5.5, 5 and 5.5.";
  click("bit25");  // Takes the lesson's flip back.
  click(accurate, accurate.model()->index(0, 1));
  EXPECT_TRUE(is_lit("w", 0, 3) && is_lit("x", 3, 1) && !is_lit("x", 3, 2));
  click("bit20");
  EXPECT_EQ(accurate.item(0, 1)->text(), "4.5 !");
  EXPECT_FALSE(approximate.isVisible()) << "Both methods have the same Y so far.";
  click("next");
  EXPECT_THAT(text_of("step_text"), HasSubstr("the matrix sum deviation"));
  EXPECT_THAT(text_of("arithmetic"),
              testing::AllOf(HasSubstr("Expected"), HasSubstr("Actual"), HasSubstr("MSD = 0.5")));
  click("next");
  EXPECT_TRUE(approximate.isVisible());
  EXPECT_EQ(accurate.item(4, 1)->text(), "-7.5\n≠ -7");
  click("next");
  EXPECT_EQ(accurate.item(0, 1)->text(), "4 ✓");
  EXPECT_THAT(text_of("arithmetic"), HasSubstr("-7.5 − ((-5.5) + (-2) + (-4)) = 4"));
  EXPECT_EQ(approximate.item(0, 1)->text(), "4.5 !");
  // KN + MN + 2K to detect, and 2K(m + n) + 2mn to repair.
  EXPECT_EQ(counter("approximate_account"), "40 for checks");
  EXPECT_EQ(counter("accurate_account"), "136 for checks");

  type(*part<QWidget>("learn_t1").findChild<QLineEdit*>(), "0");
  type(*part<QWidget>("learn_t2").findChild<QLineEdit*>(), "0");
  QTest::keyClick(&part<QWidget>("learn_block"), Qt::Key_Up);
  QTest::keyClick(&part<QWidget>("learn_block"), Qt::Key_Up);
  EXPECT_EQ(approximate.item(0, 1)->text(), "4 ✓");
  EXPECT_EQ(counter("approximate_account"), "112 for checks");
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

TEST_F(Window, ATeachersExerciseHidesItsFaultAndChecksTheAnswer) {
  drop(ABFT_TESTS_DIR "/unit/version-2.lesson");
  auto& y = part<QTableWidget>("puzzle");
  EXPECT_EQ(text_of("question"), "Which <i>element</i> is wrong?");
  EXPECT_EQ(y.item(1, 0)->text(), "-43");
  EXPECT_EQ(y.item(1, 0)->background(), y.item(0, 0)->background());
  const auto answer = [&](int row, const char* value) {
    click(y, y.model()->index(row, 0));
    type(part<QLineEdit>("student_answer"), value);
    return text_of("remark");
  };
  EXPECT_THAT(answer(0, "19"), HasSubstr("row 1 adds up"));
  EXPECT_THAT(answer(1, "42"), HasSubstr("not its value"));
  EXPECT_THAT(answer(1, "43,0"), testing::StartsWith("Right."));
  EXPECT_EQ(y.item(1, 0)->text(), "43 ✓");
}

TEST_F(Window, APresentationRunsThroughAllLessonsToARealPicture) {
  press("Ctrl+6");
  const int usual = part<QLabel>("value").fontMetrics().height();
  press("F5");
  EXPECT_GT(part<QLabel>("value").fontMetrics().height(), 1.25 * usual);
  for (const Lesson& lesson : lessons()) {
    for (std::size_t step = 0; step < steps_of(lesson.activity).size(); ++step) click("next");
  }
  ASSERT_TRUE(QTest::qWaitFor([&] { return !text_of("story_answer_2").empty(); }, kPatience));
  EXPECT_FALSE(window.menuBar()->isVisible());
  EXPECT_EQ(text_of("story_answer_2"), text_of("story_answer_0"));
  EXPECT_NE(part<QLabel>("story_answer_1").text().mid(2), part<QLabel>("story_answer_0").text().mid(2));
  click("onward");
  EXPECT_TRUE(part<Plot>("quality_plot").isVisible());
  EXPECT_TRUE(window.menuBar()->isVisible());
  EXPECT_EQ(part<QLabel>("value").fontMetrics().height(), usual);
}

}  // namespace
}  // namespace abft::test
