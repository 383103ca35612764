// Kept runs, and the figures that are made of plots.
#include "engine/common/text.h"
#include "tests/gui/fixture.h"

namespace abft::test {
namespace {

TEST_F(Window, APlotListsEverySeriesZoomsAndToggles) {
  auto& plot = part<Plot>("overhead_plot");
  const chart::Point point = series("overhead_plot", "accurate").at(7);
  QMouseEvent hover(QEvent::MouseMove, pixel_of(plot, point.x, 1), plot.mapToGlobal(QPointF()), Qt::NoButton,
                    {}, {});
  QApplication::sendEvent(&plot, &hover);
  const std::string read = QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText().toStdString();
  EXPECT_THAT(read,
              HasSubstr("accurate: " + rounded_text(point.y, 4) + " (" + rounded_text(point.low) + " to "));
  EXPECT_THAT(read, testing::AllOf(HasSubstr("guarded: "), HasSubstr("range: ")));
  QToolTip::hideText();

  const chart::Range whole = plot.chart().x.range;
  QWheelEvent wheel(plot.rect().center(), {}, {}, {0, 240}, {}, {}, Qt::NoScrollPhase, false);
  QApplication::sendEvent(&plot, &wheel);
  session.editor.edit({}, Field::t1, "7sigma");
  settle();
  EXPECT_LT(plot.chart().x.range.high, whole.high / 2);
  plot.setFocus();
  press("0");
  press("Y");
  settle();
  EXPECT_EQ(plot.chart().x.range, whole);
  EXPECT_EQ(plot.yAxis->scaleType(), QCPAxis::stLinear);
}

TEST_F(Window, AFigureHasAPreviewItsSizeAndNoCursor) {
  const auto export_as = [&](const std::string& name) {
    trigger("Export figure");
    EXPECT_FALSE(part<QLabel>("preview").pixmap().isNull());
    part<QDoubleSpinBox>("figure_width").setValue(101.6);
    part<QCheckBox>("panel_quality_plot").setChecked(name.ends_with("svg"));
    save_figure(scratch.path(name));
    return InputFile(scratch.path(name)).whole(16);
  };
  const std::string svg = export_as("figure.svg");
  EXPECT_THAT(svg, testing::AllOf(HasSubstr("width=\"288.00pt\""), HasSubstr(">guarded<"), HasSubstr("(b)"),
                                  HasSubstr(">−8<")));
  EXPECT_THAT(svg, testing::Not(testing::AnyOf(HasSubstr("current"), HasSubstr("1e-8"))));
  EXPECT_THAT(export_as("figure.pdf"), testing::StartsWith("%PDF"));
  export_as("figure.png");
  EXPECT_NEAR(QImage(qt(scratch.path("figure.png"))).width(), 4 * 600, 1);
  EXPECT_EQ(QImage(qt(scratch.path("figure.png"))).pixelColor(0, 0), Qt::white);

  const std::string csv = export_as("figure.csv");
  const chart::Point point = series("overhead_plot", "accurate").at(7);
  EXPECT_EQ(std::ranges::count(csv, '\n'), 1 + data_of("overhead_plot").size());
  EXPECT_THAT(csv,
              HasSubstr(exact_text(point.y) + ',' + exact_text(point.low) + ',' + exact_text(point.high)));
}

TEST_F(Window, RunsHaveNamesOfTheirOwnAndStayAcrossModels) {
  for (int pin = 0; pin < 2; ++pin) press("Ctrl+P");
  EXPECT_EQ(session.runs.all().at(1).name, "block-approx on demo:cnn (2)");
  const std::vector<chart::Point> pinned = series("overhead_plot", "block-approx");
  press("Ctrl+3");
  auto& runs = part<QTableWidget>("runs");
  runs.item(0, 0)->setText("<b>mine</b>");
  runs.item(1, 0)->setText("<b>mine</b>");
  EXPECT_THAT(message(), HasSubstr("no other run"));
  QTest::qWait(1);
  runs.item(1, 0)->setCheckState(Qt::Unchecked);

  press("Ctrl+2");
  settle();
  EXPECT_FALSE(series("msd_plot", "<b>mine</b>").empty());
  press("Ctrl+1");
  session.sources.open({{"demo:vit"}, {}, {.samples = 16}});
  settle();
  EXPECT_EQ(series("overhead_plot", "<b>mine</b>").at(9).y, pinned.at(9).y);
  EXPECT_TRUE(series("overhead_plot", "block-approx on demo:cnn (2)").empty());
}

TEST_F(Window, RunsCompareAndAStudyReopensWithItsResults) {
  press("Ctrl+P");
  session.editor.edit({0}, Field::block, "4");
  session.editor.edit({0}, Field::t1, "1");
  type(part<QLineEdit>("allowed_drop"), "2.5");
  settle();
  press("Ctrl+3");
  const auto& differences = part<QTableWidget>("run_details");
  ASSERT_EQ(differences.rowCount(), 2);
  EXPECT_EQ(differences.item(1, 0)->text() + differences.item(1, 1)->text() + differences.item(1, 2)->text(),
            "conv1 Block164");
  choose_file("Save study", scratch.path("work.study"));
  const abft::Run saved = session.measurements.current_run();
  click("restore");
  EXPECT_EQ(session.editor.config(), Config());
  click("remove_run");
  EXPECT_TRUE(session.runs.all().empty());
  session.measurements.allow(0.1);

  QTimer::singleShot(0, [] {
    qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->button(QMessageBox::Discard)->click();
  });
  drop(scratch.path("work.study"));
  EXPECT_EQ(session.editor.config(), saved.results.current.config);
  EXPECT_EQ(session.runs.all().size(), 1);
  EXPECT_EQ(part<QLineEdit>("allowed_drop").text(), "2.5%");
  EXPECT_TRUE(session.measurements.is_complete());
  EXPECT_FALSE(session.files.is_modified());
  EXPECT_EQ(session.measurements.results().current.seconds, saved.results.current.seconds)
      << "It was measured again.";
  EXPECT_EQ(series("overhead_plot", "block-approx per layer").at(9).y,
            100 * saved.results.curves[0].points[9].overhead.value);
}

TEST_F(Window, MergedResultsOpenAndAreSavedWithTheStudy) {
  std::vector<std::string> merge{"merge", "--json"};
  for (const char* shard : {"0/2", "1/2"}) {
    const Outcome part = run_abft({"sweep", "--images", "64", "--ber", "1e-8,1e-7,1e-6", "--methods",
                                   "none,guarded", "--shard", shard});
    merge.push_back(scratch.write(std::string(shard) + ".json", part.out));
  }
  drop(scratch.write("merged.json", run_abft(merge).out));
  EXPECT_EQ(message(), "");
  const auto& points = part<QTableWidget>("run_details");
  ASSERT_EQ(points.rowCount(), 6);
  EXPECT_EQ(points.item(5, 2)->text(), "64");
  EXPECT_FALSE(session.files.export_config(scratch.path("merged.json")));
  ASSERT_TRUE(session.files.save_study(scratch.path("work.study")));
  EXPECT_EQ(read_window_study(scratch.path("work.study")).pins.at(0).own_curves().size(), 2);
}

}  // namespace
}  // namespace abft::test
