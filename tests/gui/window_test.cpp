#include "engine/common/text.h"
#include "engine/model/process.h"
#include "tests/gui/fixture.h"
#include "ui/layers/layer_model.h"
#include "ui/plots/histogram_plot.h"
#include "ui/window/open_dialog.h"

namespace abft::test {
namespace {

TEST_F(LayersTable, EditsDragsPlotsExportsAndImports) {
  type(part<QLineEdit>("ber"), "2e-7");
  edit_cell(4, LayerModel::ber, "1e-6");
  const std::string layer = session.sources.layers()[2].name;
  EXPECT_EQ(session.editor.config().layers,
            (std::map<std::string, Overrides>{{layer, {{Field::ber, "1e-6"}}}}));
  EXPECT_TRUE(session.measurements.current_is_stale());
  settle();

  auto& msd = part<HistogramPlot>("msd_plot");
  EXPECT_THAT(msd.chart().x.title, HasSubstr(layer));
  const QPoint line(qRound(msd.threshold_pixel().value_or(0)), msd.height() / 2);
  QTest::mousePress(&msd, Qt::LeftButton, {}, line);
  const auto share_skipped = [&] {
    QTest::qWait(60);
    return qt(msd.chart().guides.back().text).section("skips ", 1).chopped(1).toDouble();
  };
  const Tally& tally = session.measurements.results().current.layers[2].tally;
  const double before = share_skipped();
  EXPECT_NEAR(before, 100 - 100.0 * tally.alarms / tally.checked, 5);
  for (const int distance : {10, 20, 30}) QTest::mouseMove(&msd, line - QPoint(distance, 0));
  session.stop();  // So that the new share can only come from the samples in hand.
  EXPECT_LT(share_skipped(), before);
  session.measurements.resume();
  QTest::mouseRelease(&msd, Qt::LeftButton, {}, line - QPoint(30, 0));
  EXPECT_NEAR(msd.threshold_pixel().value_or(0), line.x() - 30, 1);
  EXPECT_LT(session.editor.config().settings_of(layer).t1.value, 1);
  EXPECT_EQ(session.editor.config().defaults.t1.value, 8);
  EXPECT_EQ(session.editor.history().count(), 3);
  settle();

  choose_file("Export config", scratch.path("mine.json"));
  const Json repeated = run_abft({"eval", "--json", "--config", scratch.path("mine.json")}).json();
  EXPECT_EQ(series("layers_quality_plot", "current").at(0).y, 100 * repeated["drop"].get<double>());
  EXPECT_EQ(series("layers_overhead_plot", "current").at(0).y, 100 * repeated["overhead"].get<double>());
  EXPECT_EQ(cell(4, LayerModel::corrected).data(), qt(grouped_text(repeated["layers"][2]["corrected"])));
  for (const char* method : {"none", "accurate", "block-accurate", "approx", "block-approx per layer"})
    EXPECT_GE(series("layers_quality_plot", method).size(), 10);

  const Config exported = session.editor.config();
  for (int step = 0; step < 3; ++step) trigger("Undo");
  EXPECT_EQ(session.editor.config(), Config());
  trigger("Redo");
  EXPECT_EQ(session.editor.config().defaults.ber, 2e-7);
  choose_file("Import", scratch.path("mine.json"));
  Config imported = session.editor.config();
  EXPECT_TRUE(std::exchange(imported.shipped, {}).numbers)
      << "It also brings the thresholds that were measured.";
  EXPECT_EQ(imported, exported);
}

TEST_F(LayersTable, SlidersActOnTheSelectedRowsOrElseOnTheDefaults) {
  click(tree(), cell(1, 0));
  click(tree(), cell(3, 0), Qt::ControlModifier);
  QTest::keyClick(&part<QSlider>("block_slider"), Qt::Key_Right);
  EXPECT_EQ(session.editor.config().layers.size(), 2);
  EXPECT_EQ(session.editor.settings_of({1}).block, 24);
  part<QPushButton>("reset").click();
  click(tree(), cell(0, 0));
  QTest::keyClick(&part<QSlider>("t2_slider"), Qt::Key_PageUp);
  EXPECT_EQ(session.editor.config(), (Config{.defaults = {.t2 = {80, true}}}));
}

TEST_F(LayersTable, StopLeavesStaleCurvesLookingStaleUntilResumed) {
  const auto dashes = [&] { return part<Plot>("layers_quality_plot").chart().series.front().style.dashes; };
  type(part<QLineEdit>("seed"), "2");
  type(part<QLineEdit>("seed"), "3");
  session.editor.edit({}, Field::t1, "1");
  trigger("Stop");
  settle();
  EXPECT_EQ(dashes(), chart::Dashes::dashed);
  EXPECT_EQ(series("layers_quality_plot", "current").size(), 0);
  trigger("Resume");
  settle();
  EXPECT_EQ(dashes(), chart::Dashes::solid);
  EXPECT_EQ(session.measurements.results().current.config, session.editor.config());
}

TEST_F(LayersTable, BadInputGetsAMessageAndChangesNothing) {
  edit_cell(3, LayerModel::t1, "3");
  settle();
  const Config before = session.editor.config();
  type(part<QLineEdit>("ber"), "-1");
  EXPECT_THAT(message(), HasSubstr("not a bit error rate"));
  EXPECT_EQ(part<QLineEdit>("ber").text(), "1e-8");
  edit_cell(3, LayerModel::t1, "nan");
  EXPECT_THAT(message(), HasSubstr("not a threshold"));
  for (const char* name : {"cut.json", "cut.bin", "cut.safetensors"}) {
    drop(scratch.write(name, "{"));
    EXPECT_THAT(message(), HasSubstr(name));
  }
  drop(scratch.write("other.json", R"({"layers": {"fc9": {"t1": 1}}})"));
  EXPECT_THAT(message(), HasSubstr("fc9"));
  drop(scratch.write("colour.bin", std::string(3073, '\1')));
  EXPECT_THAT(message(), HasSubstr("3×32×32"));
  EXPECT_EQ(session.editor.config(), before);
  EXPECT_EQ(session.sources.setup().data, "demo");
  EXPECT_TRUE(session.measurements.is_complete());
}

TEST_F(LayersTable, OpensByDialogDropAndRecentListWithoutLosingSettings) {
  edit_cell(1, LayerModel::block, "4");
  trigger("Open model");
  part<QComboBox>("model").setCurrentText("demo:vit");
  part<OpenDialog>().accept();
  settle();
  EXPECT_EQ(session.sources.layers()[2].name, "blocks.0.attn.qk");
  drop(resource_path("demo/cnn"));
  EXPECT_EQ(session.editor.settings_of({0}).block, 4);
  auto& recent = part<QMenu>("recent");
  Q_EMIT recent.aboutToShow();
  recent.actions().at(1)->trigger();
  settle();
  EXPECT_EQ(session.sources.setup().model.name, "demo:vit");
  EXPECT_EQ(message(), "");
}

TEST_F(LayersTable, AsksBeforeDroppingUnsavedWork) {
  type(part<QLineEdit>("t1"), "2");
  QTimer::singleShot(0, [] { QApplication::activeModalWidget()->close(); });
  EXPECT_FALSE(window.close());
  choose_file("Export config", scratch.path("kept.json"));
  settle();
  EXPECT_FALSE(session.files.is_modified());
  trigger("Pin");
  EXPECT_TRUE(window.isWindowModified());
  QTimer::singleShot(0, [&] {
    qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->button(QMessageBox::Save)->click();
    answer_with(scratch.path("kept.study"));
  });
  EXPECT_TRUE(window.close());
  EXPECT_EQ(read_window_study(scratch.path("kept.study")).pins.size(), 1);
}

}  // namespace
}  // namespace abft::test

int main(int argc, char** argv) {
  const abft::test::Scratch settings;
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"}) qputenv(name, settings.path().c_str());
  testing::InitGoogleMock(&argc, argv);
  abft::configure_process();
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("abft-explorer");
  return RUN_ALL_TESTS();
}
