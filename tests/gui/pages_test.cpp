#include "engine/common/text.h"
#include "engine/tune/study_file.h"
#include "tests/gui/fixture.h"
#include "ui/session/job_control.h"
#include "ui/tune/tune_page.h"

namespace abft::test {
namespace {

void press_start(const QWidget& page) { page.findChild<QPushButton*>("start")->click(); }

void finish(const QWidget& page) {
  ASSERT_TRUE(QTest::qWaitFor([&] { return !page.findChild<JobControl*>()->is_running(); }, kPatience));
  QTest::qWait(120);
}

TEST_F(Window, TunesPausesResumesAndAppliesAClickedTrial) {
  auto& page = part<TunePage>();
  type(part<QLineEdit>("ber"), "1e-6");
  part<QTabWidget>("pages").setCurrentWidget(&page);
  part<QLineEdit>("target").setText("lots");
  press_start(page);
  EXPECT_THAT(message(), HasSubstr("Target"));
  part<QLineEdit>("target").setText("2%");
  part<QCheckBox>("free_methods").setChecked(false);
  part<QSpinBox>("budget").setValue(Goal::kMostBudget);
  part<QSpinBox>("trial_images").setValue(48);
  press_start(page);
  ASSERT_TRUE(QTest::qWaitFor([&] { return part<QPushButton>("apply").isEnabled(); }, kPatience));
  press_start(page);
  EXPECT_THAT(page.findChild<QLabel*>("task")->text().toStdString(), HasSubstr("Paused"));
  part<QSpinBox>("budget").setValue(6);
  part<QPushButton>("apply").click();  // Which must not make another study of it.
  press_start(page);
  finish(page);
  const QString account = part<QLabel>("account").text();
  EXPECT_THAT(account.toStdString(), HasSubstr("held-out"));
  const QFileInfoList files =
      QDir(qEnvironmentVariable("XDG_DATA_HOME") + "/abft-explorer/studies").entryInfoList(QDir::Files);
  ASSERT_EQ(files.size(), 1);
  const SavedStudy evaluator = read_study(files[0].filePath().toStdString());
  EXPECT_EQ(series("trial_plot", "on target")->dataCount() + series("trial_plot", "off target")->dataCount(),
            std::ranges::count(evaluator.trials, Stage::search, &Trial::stage));

  const Trial& trial = *std::next(std::ranges::find(evaluator.trials, Stage::search, &Trial::stage));
  auto& plot = part<Plot>("trial_plot");
  QTest::mouseClick(&plot, Qt::LeftButton, {},
                    pixel_of(plot, 100 * trial.overhead.value, 100 * trial.accuracy.value));
  settle();
  EXPECT_EQ(session.editor.config(),
            with_choices(evaluator.setup.config, evaluator.layer_names, trial.choices));
  EXPECT_NEAR(session.measurements.results().current.overhead.value / trial.overhead.value, 1, 0.05);
  EXPECT_EQ(series("choice_plot", "T1")->dataMainValue(3), trial.choices[3].t1);

  session.sources.open({{"demo:vit"}, {}, {.samples = 16}});
  settle();
  EXPECT_FALSE(part<QPushButton>("apply").isEnabled());
  drop(files[0].filePath().toStdString());
  EXPECT_EQ(session.sources.setup().model.name, "demo:cnn");
  EXPECT_EQ(part<QLabel>("account").text(), account);
}

TEST_F(Window, WritesThePapersReport) {
  auto& page = part<QWidget>("paper_page");
  part<QTabWidget>("pages").setCurrentWidget(&page);
  part<QLineEdit>("folder").setText(qt(scratch.path("report")));
  part<QComboBox>("tuning").setCurrentIndex(2);
  session.editor.edit({}, Field::format, "bf16");
  session.editor.edit({0, 1, 2}, Field::block, "2");  // Which would make block-approx dearer than accurate.
  press_start(page);
  finish(page);
  const QTableWidget& table = *page.findChild<QTableWidget*>();
  ASSERT_EQ(table.rowCount(), 5);
  EXPECT_EQ(table.item(4, 0)->text(), "bf16");
  const Json plain = run_abft({"paper", "--json", "--quick", "--tune", "never", "--format", "bf16",
                               "--figures", "7", "--out", scratch.path("plain")})
                         .json();
  EXPECT_EQ(table.item(4, 4)->text().toStdString(), percent_text(plain["summary"][4]["saving"], 1));
  EXPECT_THAT(read_text(scratch.path("report/report.html"), 16),
              HasSubstr("<td>" + table.item(4, 4)->text().toStdString() + "</td>"));
}

}  // namespace
}  // namespace abft::test
