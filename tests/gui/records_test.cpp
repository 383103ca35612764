// What the window's curves stand for, which engine its figures are from, and what its saves leave alone.
#include "tests/gui/fixture.h"

namespace abft::test {
namespace {

namespace fs = std::filesystem;

TEST_F(Window, OtherMethodsCurvesIgnoreTheLayersOwnProtection) {
  const auto last_overhead = [&](const std::string& name) { return series("overhead_plot", name).at(10).y; };
  const double guarded = last_overhead("guarded");
  const double own = last_overhead("block-approx");
  session.editor.edit({1, 2}, Field::block, "2");
  settle();
  EXPECT_EQ(last_overhead("guarded"), guarded);
  EXPECT_GT(std::abs(last_overhead("block-approx per layer") - own), 0);
  EXPECT_EQ(part<QTableWidget>("ranking").findItems("block-approx per layer", Qt::MatchExactly).size(), 1);

  session.editor.edit({0}, Field::method, "none");
  settle();
  EXPECT_EQ(last_overhead("block-approx"), own);
}

TEST_F(Window, DrawsNoBandWhereThereIsNoInterval) {
  EXPECT_GT(series("overhead_plot", "approx").at(0).high, 0);
  session.sources.select_samples({0, 8});
  settle();
  EXPECT_TRUE(std::isnan(series("overhead_plot", "approx").at(0).high));
  EXPECT_EQ(text_of("Overhead_interval"), "");
  EXPECT_THAT(text_of("Accuracy_interval"), HasSubstr(" to "));
}

TEST_F(Window, OldStudiesOpenWholeAndSayWhichEngineMadeThem) {
  QStringList said;
  QObject::connect(&session.messages, &Messages::informed, &window,
                   [&](const QString& text) { said << text; });
  drop(ABFT_TESTS_DIR "/unit/explore-version-1.study");
  EXPECT_THAT(said.join(' ').toStdString(),
              testing::AllOf(HasSubstr("engine revision 1"), testing::Not(HasSubstr("data"))));
  EXPECT_EQ(session.editor.config().settings_of("conv1").block, 4);
  EXPECT_TRUE(session.measurements.is_complete());
  ASSERT_EQ(session.runs.all().size(), 2);
  EXPECT_NE(session.measurements.results().current.seconds, session.runs.all()[1].results.current.seconds);
  EXPECT_FALSE(session.runs.all()[0].is_shown);
  press("Ctrl+3");
  EXPECT_THAT(text_of("run_notes"), HasSubstr("engine revision 1"));
  part<QTableWidget>("runs").item(0, 0)->setCheckState(Qt::Checked);
  settle();
  EXPECT_THAT(part<Plot>("runs_quality_plot").chart().series.at(0).name, HasSubstr("(engine revision 1)"));

  drop(ABFT_TESTS_DIR "/unit/version-1.study");
  EXPECT_THAT(part<QLabel>("account").text().toStdString(),
              testing::AllOf(HasSubstr("engine revision 1"), HasSubstr("held-out")));
  session.messages.disconnect(&window);
}

TEST_F(Window, NoSaveReplacesAnInput) {
  fs::copy(fs::canonical(resource_path("demo/cnn")), scratch.path("m"));
  fs::copy(ABFT_TESTS_DIR "/unit/version-1.study", scratch.path("tuning.study"));
  fs::create_directory(scratch.path("d"));
  fs::copy(fs::canonical(resource_path("demo/data")), scratch.path("d"));
  session.sources.open({{scratch.path("m")}, scratch.path("d"), {.samples = 16}});
  settle();
  EXPECT_FALSE(session.files.export_config(scratch.path("m/config.json")));
  EXPECT_THAT(message(), HasSubstr("belongs to the model"));
  EXPECT_FALSE(session.files.save_study(scratch.path("tuning.study")));
  ASSERT_TRUE(session.files.save_study(scratch.path("m/work.study")));
  EXPECT_TRUE(session.files.save_study(scratch.path("m/work.study")));
  EXPECT_FALSE(session.files.export_config(scratch.path("m/work.study")));

  const auto export_plot = [&](const std::string& name) {
    if (!window.findChild<QDialog*>("figure_dialog")) part<Plot>("quality_plot").actions().back()->trigger();
    save_figure(scratch.path(name));
  };
  export_plot("d/labels.csv");
  EXPECT_THAT(text_of("figure_problem"), HasSubstr("belongs to the data"));
  EXPECT_FALSE(fs::exists(scratch.path("d/labels.csv")));
  for (const char* name : {"m/plot.png", "m/plot.csv", "m/plot.svg"}) {
    export_plot(name);
    ASSERT_TRUE(fs::exists(scratch.path(name)));
    EXPECT_NO_THROW(session.files.outputs().claim(scratch.path(name)));
  }
}

}  // namespace
}  // namespace abft::test
