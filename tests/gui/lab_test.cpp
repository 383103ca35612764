#include "tests/gui/fixture.h"

namespace abft::test {
namespace {

TEST_F(Window, TheNumericsPageFindsAnOverflowAndSavesItsReproducer) {
  part<QTabWidget>("pages").setCurrentWidget(&part<QWidget>("numerics_page"));
  part<QLineEdit>("lab_operators").setText("coshf");
  part<QLineEdit>("lab_start").setText("36864");
  part<QWidget>("numerics_page").findChild<QPushButton*>("start")->click();
  auto& findings = part<QTableWidget>("lab_findings");
  ASSERT_TRUE(QTest::qWaitFor([&] { return !findings.findItems("overflow", Qt::MatchExactly).isEmpty(); },
                              kPatience));
  findings.selectRow(findings.findItems("C", Qt::MatchExactly).at(0)->row());
  answer_with(scratch.path("found.c"));
  click("reproduce");
  EXPECT_THAT(read_text(scratch.path("found.c"), 1), HasSubstr("coshf"));
}

}  // namespace
}  // namespace abft::test
