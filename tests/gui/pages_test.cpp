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
  const SavedStudy study = read_study(files[0].filePath().toStdString());
  EXPECT_EQ(part<QTableWidget>("trials").rowCount(), study.trials.size());
  EXPECT_EQ(series("trial_plot", "winner, on held-out samples").at(0).high,
            100 * study.trials.back().drop.high);
  EXPECT_EQ(series("trial_plot", "search, on few samples").size(),
            std::ranges::count(study.trials, Stage::search, &Trial::stage));

  const Trial& trial = study.trials.back();
  session.editor.edit({0}, Field::block, "3");
  auto& plot = part<Plot>("trial_plot");
  QTest::mouseClick(&plot, Qt::LeftButton, {},
                    pixel_of(plot, 100 * trial.overhead.value, 100 * trial.drop.value));
  settle();
  EXPECT_EQ(session.editor.config(), with_choices(study.setup.config, study.layer_names, trial.choices));
  EXPECT_NEAR(session.measurements.results().current.overhead.value / trial.overhead.value, 1, 0.05);
  EXPECT_EQ(series("choice_plot", "T1").at(3).y, trial.choices[3].t1);

  session.sources.open({{"demo:vit"}, {}, {.samples = 16}});
  settle();
  EXPECT_FALSE(part<QPushButton>("apply").isEnabled());
  part<QTabWidget>("tune_lists").setCurrentIndex(1);
  auto& studies = part<QListWidget>("studies");
  ASSERT_EQ(studies.count(), 1);
  EXPECT_THAT(studies.item(0)->text().toStdString(), HasSubstr("demo:cnn at BER 1e-6"));
  studies.setCurrentRow(0);
  QTest::keyClick(&studies, Qt::Key_Return);
  settle();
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
  ASSERT_TRUE(QTest::qWaitFor([&] { return !data_of("paper_plot_1").empty(); }, kPatience));
  const int early = part<QComboBox>("paper_figures").count();
  finish(page);
  EXPECT_GT(part<QComboBox>("paper_figures").count(), early) << "Figures have to show as they arrive.";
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
