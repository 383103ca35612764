#include "engine/config/command_line.h"
#include "tests/gui/fixture.h"
#include "ui/session/job_control.h"

namespace abft::test {
namespace {

class Accelerator : public Window {
 protected:
  void SetUp() override {
    Window::SetUp();
    press("Ctrl+8");
    type(part<QLineEdit>("array"), "2 × 3");
    settle();
  }

  void run_study(int view) const {
    auto& views = part<QTabWidget>("accelerator_views");
    views.setCurrentIndex(view);
    auto* control = views.currentWidget()->findChild<JobControl*>();
    control->start();
    ASSERT_TRUE(QTest::qWaitFor([&] { return !control->is_running(); }, kPatience));
    settle();
  }

  const Hardware& hardware() const { return session.editor.config().hardware; }
};

TEST_F(Accelerator, ShowsCyclesAndFollowsEditsOfTheEnergies) {
  const auto& costs = part<QTableWidget>("hardware_costs");
  ASSERT_EQ(costs.columnCount(), 6);
  EXPECT_EQ(costs.horizontalHeaderItem(2)->text(), "Cycles");
  const QString before = costs.item(0, 4)->text();
  auto& energies = part<QTableWidget>("energies");
  ASSERT_EQ(energies.item(1, 0)->text(), "fp32");
  energies.item(1, 2)->setText("1");
  settle();
  EXPECT_NE(costs.item(0, 4)->text(), before);
  energies.item(1, 2)->setText("much");
  EXPECT_THAT(message(), HasSubstr("not an energy"));
  EXPECT_EQ(energies.item(1, 2)->text(), "1");
  EXPECT_THAT(command_line_for(session.editor.config(), {}), HasSubstr("--array 2x3 --energy 'fp32=0.9/1'"));
}

TEST_F(Accelerator, BreaksAnElementAndUndoesThat) {
  type(part<QLineEdit>("broken_elements"), "2,0");
  EXPECT_THAT(message(), HasSubstr("outside"));
  type(part<QLineEdit>("broken_elements"), "1,0");
  settle();
  EXPECT_GT(session.measurements.results().current.measures[Role::sdc_rate].value, 0.5);
  session.editor.history().undo();
  EXPECT_FALSE(hardware().has_faults());
  EXPECT_EQ(part<QLineEdit>("broken_elements").text(), "");
}

TEST_F(Accelerator, RunsBothStudies) {
  session.measurements.allow(0.2);
  settle();
  run_study(1);
  EXPECT_THAT(text_of("undervolting_account"), HasSubstr("illustration"));
  ASSERT_FALSE(series("undervolting_plot", "none").empty());
  EXPECT_DOUBLE_EQ(series("undervolting_plot", "none").back().y, 100);
  run_study(2);
  EXPECT_EQ(data_of("element_map_plot").size(), 6);
  type(part<QLineEdit>("array"), "4x4");
  EXPECT_THAT(text_of("element_map_account"), HasSubstr("changed since"));
}

}  // namespace
}  // namespace abft::test
