// The usual tasks, from the window as it opens. Each takes at most three actions, which the comments count.
#include "engine/common/text.h"
#include "tests/gui/fixture.h"
#include "ui/layers/layer_diagram.h"
#include "ui/overview/ranking_table.h"
#include "ui/overview/sample_strip.h"
#include "ui/plots/histogram_plot.h"
#include "ui/session/job_control.h"
#include "ui/tune/tune_page.h"

namespace abft::test {
namespace {

class ColdStart : public Window {
 protected:
  ColdStart() : Window({.selection = {.samples = 64}, .config = opening_setup().config}) {}

  QTableWidgetItem& cell_of(const QString& method, RankingTable::Column column) const {
    const auto& table = part<RankingTable>();
    return *table.item(table.findItems(method, Qt::MatchExactly).at(0)->row(), column);
  }

  static Json eval(const std::string& method, const std::string& ber) {
    return run_abft({"eval", "--json", "--images", "64", "--method", method, "--ber", ber}).json();
  }
};

class ComparedOutputs : public Window {
 protected:
  ComparedOutputs()
      : Window({.model = {.name = kDemoModel, .max_error = "1%"},
                .selection = {.samples = 32},
                .config = {.defaults = {.ber = 1e-8}}}) {}
};

TEST_F(ComparedOutputs, AreJudgedAsOnTheCommandLine) {
  const Json printed =
      run_abft({"eval", "--json", "--images", "32", "--max-error", "1%", "--method", "none", "--ber", "1e-8"})
          .json();
  EXPECT_GT(printed["sdc_rate"], 0);
  EXPECT_THAT(text_of("answer"), HasSubstr("from 100.0% to " + percent_text(printed["accuracy"], 1)));
  EXPECT_THAT(part<SampleStrip>().accessibleDescription().toStdString(),
              testing::StartsWith("Clean: intact"));
}

TEST_F(ColdStart, TheFirstScreenAnswersAsTheCommandLineDoes) {
  const Json points =
      run_abft({"sweep", "--json", "--images", "64", "--methods", "all", "--ber", "1e-6"}).json()["points"];
  const Json cheapest = std::ranges::min(points.get<std::vector<Json>>(), {}, [](const Json& point) {
    return std::pair(point["drop"] > 0.01, point["overhead"].get<double>());
  });
  EXPECT_LT(points[0]["accuracy"], 0.5) << "Something has to happen at the opening BER.";
  EXPECT_THAT(text_of("answer"),
              testing::AllOf(HasSubstr("to " + percent_text(points[0]["accuracy"], 1) + " unprotected"),
                             HasSubstr("within 1 point is " + cheapest["method"].get<std::string>() + ',')));
  for (const Json& point : points)
    EXPECT_EQ(cell_of(qt(point["method"]), RankingTable::overhead).text(),
              qt(percent_text(point["overhead"])));
  EXPECT_EQ(cell_of("none", RankingTable::verdict).text(), "✗ fail");
  for (const char* method : {"range", "guarded"})
    EXPECT_GT(series("quality_plot", method).back().y, 10)
        << method << "'s curve has to go on until it fails.";

  const SampleStrip::Tile tile = part<SampleStrip>().tiles().at(0);
  EXPECT_NE(tile.answers[1], tile.answers[0]);
  EXPECT_THAT(part<SampleStrip>().accessibleDescription().toStdString(),
              testing::StartsWith("Clean: " + session.sources.evaluator()->subject().info().classes.names.at(
                                                  tile.answers[0])));
}

TEST_F(ColdStart, TheAnswerComesBeforeTheCurves) {
  bool came_first = false;
  const auto watch = QObject::connect(&session.measurements, &Measurements::changed, &window, [&] {
    came_first |= part<QPushButton>("export").isEnabled() &&
                  session.measurements.is_stale(session.measurements.results().curves.front());
  });
  session.editor.edit({}, Field::format, "bf16");
  settle();
  QObject::disconnect(watch);
  EXPECT_TRUE(came_first);
}

TEST_F(ColdStart, FindsTheHighestBerThatAMethodTolerates) {
  auto& table = part<RankingTable>();
  const QRect name = table.visualItemRect(&cell_of("tmr", RankingTable::method));
  QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, {name.left() + 8, name.center().y()});  // 1
  settle();
  const double ber = cell_of("tmr", RankingTable::tolerable_ber).text().toDouble();
  EXPECT_LE(eval("tmr", exact_text(ber / 3))["drop"], 0.01);
  EXPECT_GT(eval("tmr", exact_text(ber * 3))["drop"], 0.01);
}

TEST_F(ColdStart, ExportsTheCheapestMethod) {
  const std::string named = text_of("answer");
  answer_with(scratch.path("cheapest.json"));
  click("export");  // 1, and 2 for the file's name
  settle();
  const Json result = run_abft({"eval", "--json", "--config", scratch.path("cheapest.json")}).json();
  EXPECT_THAT(named, HasSubstr(" is " + result["method"].get<std::string>() + ','));
  EXPECT_FALSE(read_json(scratch.path("cheapest.json"))["export"]["thresholds"].empty());
}

TEST_F(ColdStart, TunesAndExportsTheCheapestConfig) {
  part<QSpinBox>("budget").setValue(4);  // These two only keep the test short.
  part<QSpinBox>("trial_images").setValue(64);
  click("tune");  // 1
  ASSERT_TRUE(
      QTest::qWaitFor([&] { return !part<TunePage>().findChild<JobControl*>()->is_running(); }, kPatience));
  answer_with(scratch.path("tuned.json"));
  click("export_tuned");  // 2 and 3
  settle();
  const double winner = series("trial_plot", "winner, on held-out samples").at(0).x;
  EXPECT_NEAR(100 * run_abft({"eval", "--json", "--config", scratch.path("tuned.json")})
                        .json()["overhead"]
                        .get<double>(),
              winner, 0.2 * winner);
  std::filesystem::remove_all(qEnvironmentVariable("XDG_DATA_HOME").toStdString() + "/abft-explorer/studies");
}

TEST_F(ColdStart, ChangesOneLayersT1AndSeesHistogramAndCurvesFollow) {
  press("Ctrl+2");  // 1
  auto& diagram = part<LayerDiagram>();
  QTest::mouseClick(diagram.viewport(), Qt::LeftButton, {}, diagram.places().nodes.at(3).box.center());  // 2
  settle();
  const double line = part<HistogramPlot>("msd_plot").threshold_pixel().value_or(0);
  const double overhead = series("layers_overhead_plot", "current").at(0).y;
  type(part<QLineEdit>("t1"), "0.01sigma");  // 3
  settle();
  EXPECT_THAT(part<Plot>("msd_plot").chart().x.title, HasSubstr(session.sources.layers()[3].name));
  EXPECT_LT(part<HistogramPlot>("msd_plot").threshold_pixel().value_or(line), line - 20);
  const chart::Point now = series("layers_overhead_plot", "current").at(0);
  EXPECT_GT(now.y, overhead);
  const std::vector<chart::Point> curve = series("layers_overhead_plot", "block-approx per layer");
  EXPECT_EQ(std::ranges::find(curve, now.x, &chart::Point::x)->y, now.y);
}

TEST_F(ColdStart, OverlaysTwoSavedRunsInAPdf) {
  const auto saved = [&](const std::string& model) {
    return scratch.write(model + ".json", run_abft({"sweep", "--json", "--model", "demo:" + model, "--images",
                                                    "32", "--methods", "approx"})
                                              .out);
  };
  drop(saved("cnn"), saved("vit"));  // 1
  for (const char* run : {"cnn", "vit"}) EXPECT_EQ(series("runs_quality_plot", run).size(), 6);
  click("export_figure");                 // 2
  save_figure(scratch.path("both.pdf"));  // 3
  run_abft({"plot", scratch.path("cnn.json"), scratch.path("vit.json"), "--out", scratch.path("plain.svg")});
  EXPECT_EQ(InputFile(scratch.path("both.pdf")).head(4), "%PDF");

  click("export_figure");
  save_figure(scratch.path("both.svg"));
  EXPECT_EQ(read_text(scratch.path("both.svg"), 1), read_text(scratch.path("plain.svg"), 1))
      << "`abft plot` draws the same.";
}

TEST_F(ColdStart, SavedAnswersOpenAsAFigure) {
  const std::string map =
      scratch.write("bits & layers.json", run_abft({"vulnerability", "--images", "8", "--json"}).out);
  const std::string bers = scratch.write(
      "bers.json",
      run_abft({"tolerance", "--images", "64", "--max-drop", "20%", "--methods", "none", "--json"}).out);
  drop(map, bers);
  save_figure(scratch.path("opened.svg"));
  run_abft({"plot", map, bers, "--out", scratch.path("plotted.svg")});
  EXPECT_EQ(read_text(scratch.path("opened.svg"), 1), read_text(scratch.path("plotted.svg"), 1));

  drop(map, scratch.write("curves.json", run_abft({"eval", "--images", "8", "--json"}).out));
  EXPECT_THAT(message(), testing::HasSubstr("Plot them apart"));
}

}  // namespace
}  // namespace abft::test
