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

TEST_F(Window, OpensMergedResults) {
  std::vector<std::string> merge{"merge", "--json"};
  for (const char* shard : {"0/2", "1/2"}) {
    const Outcome part = run_abft({"sweep", "--images", "64", "--ber", "1e-8,1e-7,1e-6", "--methods",
                                   "none,guarded", "--shard", shard});
    merge.push_back(scratch.write(std::string(shard) + ".json", part.out));
  }
  drop(scratch.write("merged.json", run_abft(merge).out));
  EXPECT_EQ(message(), "");
  EXPECT_EQ(part<QTabWidget>("pages").currentWidget(), &part<QWidget>("results_page"));
  const auto& points = part<QTableWidget>("printed_points");
  ASSERT_EQ(points.rowCount(), 6);
  EXPECT_EQ(points.item(5, 2)->text(), "64");
}

}  // namespace
}  // namespace abft::test
