#include "engine/common/text.h"
#include "tests/gui/fixture.h"
#include "ui/window/file_dialogs.h"

namespace abft::test {
namespace {

using Targets = LayerIndices;

double accuracy_with(std::vector<std::string> words) {
  words.insert(words.begin(), {"eval", "--json", "--images", "48"});
  return 100 * run_abft(words).json()["accuracy"].get<double>();
}

TEST_F(Window, TheTreeFoldsFiltersSortsAndEditsManyRows) {
  EXPECT_EQ(cell(2, LayerModel::name).data(), "layer1.0");
  EXPECT_EQ(cell(4, LayerModel::name).data(), "conv2");
  edit_cell(2, LayerModel::t1, "3");
  EXPECT_EQ(session.selection.layers(), (Targets{1, 2}));
  EXPECT_EQ(session.editor.config().layers.size(), 2);
  settle();
  const double sigma =
      session.measurements.results().current.layers[1].calibration.value_or(Calibration()).sigma;
  EXPECT_EQ(cell(3, LayerModel::t1).data(), qt(rounded_text(3 / sigma) + "σ = 3"));
  EXPECT_TRUE(cell(3, LayerModel::t1).data(Qt::BackgroundRole).isValid());
  EXPECT_FALSE(cell(3, LayerModel::t2).data(Qt::BackgroundRole).isValid());
  press("Del");
  EXPECT_EQ(session.editor.config(), Config());

  // A module stands only for the layers that the filter lets through.
  press("Ctrl+F");
  QTest::keyClicks(QApplication::focusWidget(), "convolution x288x");
  edit_cell(1, LayerModel::block, "4");
  EXPECT_EQ(session.editor.config().layers,
            (std::map<std::string, Overrides>{{"layer2.0.conv2", {{Field::block, "4"}}}}));
  part<QLineEdit>("filter").clear();

  click("folded");
  settle();
  for (int clicks = 0; clicks < 2; ++clicks) {
    QTest::mouseClick(tree().header()->viewport(), Qt::LeftButton, {},
                      {tree().columnViewportPosition(LayerModel::flips) + 20, 5});
  }
  EXPECT_EQ(cell(0, LayerModel::name).data(), "Defaults, totals");
  std::vector<double> flips;
  for (int row = 1; row <= 8; ++row)
    flips.push_back(cell(row, LayerModel::flips).data().toString().toDouble());
  EXPECT_TRUE(std::ranges::is_sorted(flips, std::greater()));
  EXPECT_EQ(cell(1, LayerModel::flips).data(LayerModel::kShareRole), 1.0);
}

TEST_F(Window, SetsOneLayersFormatAndFaultsAsTheCommandLineDoes) {
  const auto choose = [&](const char* name, const char* text) {
    auto& box = part<QComboBox>(name);
    box.isEditable() ? type(*box.lineEdit(), text) : QTest::keyClicks(&box, text);
  };
  choose("method", "guarded");
  choose("range", "0.45");
  click(tree(), cell(1, LayerModel::name));
  part<QTabWidget>("settings").setCurrentIndex(1);
  choose("layer_format", "int8");
  choose("site", "w");
  choose("bits", "7, 5");
  session.editor.edit({0}, Field::ber, "0.01");
  settle();
  const Json expected = run_abft({"eval", "--json", "--images", "48", "--method", "guarded", "--range",
                                  "0.45", "--layer", "conv1:format=int8,site=weights,bits=5+7,ber=0.01"})
                            .json();
  EXPECT_EQ(session.measurements.results().current.tally.flips, expected["flips"]);
  EXPECT_EQ(session.measurements.results().current.tally.recomputed, expected["recomputed"]);
  EXPECT_FALSE(tree().isColumnHidden(LayerModel::recomputed));
  EXPECT_THAT(cell(1, LayerModel::name).data(Qt::ToolTipRole).toString().toStdString(),
              HasSubstr("Bits: 5+7"));
  choose("bits", "33");
  EXPECT_THAT(message(), HasSubstr("not a choice of bits"));
}

TEST_F(Window, MapsTheSdcRateByLayerAndBitAsTheCommandLineDoes) {
  session.editor.edit({}, Field::method, "none");
  session.editor.edit({}, Field::bits, "29-30");
  press("Alt+7");
  settle();
  const Json cells =
      run_abft({"vulnerability", "--json", "--images", "48", "--bits", "29-30"}).json()["cells"];
  const std::vector<Plot::Sample> samples = part<Plot>("vulnerability_map").samples();
  ASSERT_EQ(samples.size(), 16);
  for (std::size_t index = 0; index < samples.size(); ++index)
    EXPECT_EQ(samples[index].values,
              (QVariantList{qt(cells[index]["layer"]), cells[index]["bit"].get<double>(),
                            100 * cells[index]["sdc_rate"].get<double>()}));
}

TEST_F(Window, TheKeyboardReachesCellsAndPastesFromASpreadsheet) {
  tree().setFocus();
  click(tree(), cell(0, 0));
  press("Down");
  for (int column = 0; column < LayerModel::t2; ++column) press("Right");
  edit_current("5");
  press("Ctrl+C");
  EXPECT_EQ(
      QApplication::clipboard()->text(),
      "layer\tmethod\tber\tt1\tt2\tblock\tuncorrectable\trange\tstages\tformat\tsite\tfault\tbits\tchecks\n"
      "conv1\tblock-approx\t1e-8\t8sigma\t5\t16\t\t\tboth\tfp32\toperations\tflip\tall\treliable\n");
  QApplication::clipboard()->setText("1sigma\t4\r\n2sigma\t8\r\n");
  press("Ctrl+V");
  EXPECT_EQ(session.editor.config().layers.at("layer1.0.conv1"),
            (Overrides{{Field::t2, "2sigma"}, {Field::block, "8"}}));
  const Config before = session.editor.config();
  QApplication::clipboard()->setText("7\n-1\n");
  press("Ctrl+V");
  EXPECT_THAT(message(), HasSubstr("Line 2"));
  EXPECT_EQ(session.editor.config(), before);
}

TEST_F(Window, OtherAxesAndTheHeatMapGiveTheCommandLinesFigures) {
  type(*part<QComboBox>("format").lineEdit(), "q8.8");
  type(part<QLineEdit>("ber"), "1e-6");
  QTest::keyClick(&part<QComboBox>("axis"), Qt::Key_Down);
  settle();
  const QCPGraph* line = series("accuracy_plot", "approx");
  EXPECT_EQ(line->dataMainKey(2), 1);
  EXPECT_EQ(line->dataMainValue(2),
            accuracy_with({"--format", "q8.8", "--ber", "1e-6", "--method", "approx", "--t1", "1sigma"}));
  for (int down = 0; down < 2; ++down) QTest::keyClick(&part<QComboBox>("axis"), Qt::Key_Down);
  settle();
  EXPECT_EQ(series("accuracy_plot", "block-approx")->dataMainValue(1),
            accuracy_with({"--format", "q8.8", "--ber", "1e-6", "--block", "4"}));
  press("Alt+2");
  settle();
  const std::vector<Plot::Sample> cells = part<Plot>("accuracy_map").samples();
  ASSERT_EQ(cells.size(), 49);
  EXPECT_EQ(cells[2 * 7 + 4].values, (QVariantList{1.0, 16.0,
                                                   accuracy_with({"--format", "q8.8", "--ber", "1e-6", "--t1",
                                                                  "1sigma", "--t2", "16sigma"})}));
}

TEST_F(Window, TheNetworkMapFindsTheWeakLayerAndSharesItsSelection) {
  session.editor.edit({3}, Field::method, "none");
  session.editor.edit({3}, Field::ber, "1e-6");
  press("Alt+3");
  settle();
  auto& losses = part<Plot>("loss_plot");
  const auto drop_of = [](const Plot::Sample& sample) { return sample.values[1].toDouble(); };
  EXPECT_EQ(std::ranges::max(losses.samples(), {}, drop_of).values[0], "layer2.0.conv1");
  double overhead = 0;
  for (const Plot::Sample& sample : part<Plot>("spending_plot").samples())
    overhead += sample.values[1].toDouble();
  EXPECT_NEAR(overhead, 100 * session.measurements.results().current.overhead.value, 1e-9);

  QTest::mouseClick(&losses, Qt::LeftButton, {}, pixel_of(losses, 3, 1));
  settle();
  EXPECT_EQ(session.selection.layers(), Targets{3});
  EXPECT_TRUE(tree().selectionModel()->isSelected(cell(6, 0)));
  EXPECT_EQ(part<QLineEdit>("ber").text(), "1e-6");
  EXPECT_THAT(part<Plot>("msd_plot").xAxis->label().toStdString(), HasSubstr("layer2.0.conv1"));

  press("Alt+4");
  settle();
  double shares = 0;
  for (const Plot::Sample& sample : part<Plot>("overview_plot").samples())
    shares += sample.values.value(2).toDouble();
  EXPECT_NEAR(shares, 8 * 100, 1e-9);
}

TEST_F(Window, AMistakeOpensTheErrorMapOfTheLayerThatCausedIt) {
  session.editor.edit({4}, Field::method, "none");
  session.editor.edit({4}, Field::ber, "1e-6");
  press("Alt+5");
  settle();
  auto& table = part<QTableWidget>("mistakes");
  EXPECT_NEAR(table.rowCount(), 48 * session.measurements.results().current.measures[Role::drop].value, 1.5);
  click(table, table.model()->index(0, 0));
  ASSERT_TRUE(QTest::qWaitFor([&] { return series("error_map", "missed") != nullptr; }, kPatience));
  EXPECT_THAT(part<QLabel>("caption").text().toStdString(),
              HasSubstr("layer2.0.conv2: 0 corrected, 0 zeroed"));
  EXPECT_GT(series("error_map", "missed")->dataCount(), 10);
  EXPECT_FALSE(part<QLabel>("picture").pixmap().isNull());
  click(tree(), cell(1, 0));
  EXPECT_TRUE(
      QTest::qWaitFor([&] { return part<QLabel>("caption").text().startsWith("conv1:"); }, kPatience));
}

TEST_F(Window, APlotReadsOutZoomsTogglesAndExports) {
  auto& plot = part<Plot>("overhead_plot");
  const QCPGraphData point = *series("overhead_plot", "accurate")->data()->at(7);
  QMouseEvent hover(QEvent::MouseMove, pixel_of(plot, point.key, point.value), plot.mapToGlobal(QPointF()),
                    Qt::NoButton, {}, {});
  QApplication::sendEvent(&plot, &hover);
  EXPECT_THAT(QToolTip::text().toStdString(), HasSubstr("Overhead (%): " + rounded_text(point.value, 4)));
  QToolTip::hideText();

  const QCPRange whole = plot.xAxis->range();
  QWheelEvent wheel(plot.rect().center(), {}, {}, {0, 240}, {}, {}, Qt::NoScrollPhase, false);
  QApplication::sendEvent(&plot, &wheel);
  type(part<QLineEdit>("t1"), "4");
  settle();
  EXPECT_LT(plot.xAxis->range().upper, whole.upper / 2);
  plot.setFocus();
  press("0");
  press("Y");
  settle();
  EXPECT_EQ(plot.xAxis->range(), whole);
  EXPECT_EQ(plot.yAxis->scaleType(), QCPAxis::stLogarithmic);

  for (const char* name : {"plot.png", "plot.pdf", "plot.csv"}) {
    answer_with(scratch.path(name));
    plot.actions().back()->trigger();
  }
  EXPECT_EQ(QImage(qt(scratch.path("plot.png"))).size(), QSize(1920, 1200));
  EXPECT_EQ(InputFile(scratch.path("plot.pdf")).head(4), "%PDF");
  EXPECT_THAT(read_text(scratch.path("plot.csv"), 1),
              HasSubstr("\naccurate," + exact_text(point.key) + ',' + exact_text(point.value) + '\n'));
}

TEST_F(Window, PinsCompareAndAStudyReopensWithItsResults) {
  press("Ctrl+P");
  edit_cell(1, LayerModel::block, "4");
  type(part<QLineEdit>("t1"), "1");
  settle();
  EXPECT_EQ(series("overhead_plot", "pin 1")->dataCount(), series("overhead_plot", "approx")->dataCount());
  press("Alt+6");
  const auto& differences = part<QTableWidget>("differences");
  ASSERT_EQ(differences.rowCount(), 2);
  EXPECT_EQ(differences.item(1, 0)->text() + differences.item(1, 1)->text() + differences.item(1, 2)->text(),
            "conv1 Block164");
  choose_file("Save study", scratch.path("work.study"));
  const abft::Run saved = session.measurements.current_run();
  click("restore");
  EXPECT_EQ(session.editor.config(), Config());
  click("unpin");
  EXPECT_TRUE(session.pins.runs().empty());

  QTimer::singleShot(0, [] {
    qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->button(QMessageBox::Discard)->click();
  });
  drop(scratch.path("work.study"));
  EXPECT_EQ(session.editor.config(), saved.results.current.config);
  EXPECT_EQ(session.pins.runs().size(), 1);
  EXPECT_TRUE(session.measurements.is_complete());
  EXPECT_FALSE(session.files.is_modified());
  EXPECT_EQ(session.measurements.results().current.seconds, saved.results.current.seconds)
      << "It was measured again.";
  EXPECT_EQ(series("overhead_plot", "block-approx per layer")->dataMainValue(9),
            100 * saved.results.curves[0].points[9].overhead.value);
}

TEST_F(Window, WorkComesBackAfterACrash) {
  type(part<QLineEdit>("t2"), "3");
  const QDir folder(qt(studies_folder().parent_path() / "recovery"));
  ASSERT_TRUE(
      QTest::qWaitFor([&] { return !QDir(folder.path()).entryList({"*.study"}).empty(); }, kPatience));
  EXPECT_FALSE(Recovery::rescue()) << "The work of a window that still runs was taken.";
  // A crash leaves the file without a live lock.
  QFile::copy(folder.entryInfoList({"*.study"}).front().filePath(), folder.filePath("crashed.study"));
  Session next{{.selection = {.samples = 16}}};
  const MainWindow next_window(next);
  next.sources.open(next.sources.setup());
  ASSERT_TRUE(QTest::qWaitFor([&] { return next.sources.evaluator() != nullptr; }, kPatience));
  next_window.findChild<QPushButton*>("offer")->click();
  EXPECT_TRUE(QTest::qWaitFor([&] { return next.editor.config() == session.editor.config(); }, kPatience));
  std::filesystem::remove_all(studies_folder());
}

TEST_F(Window, TheCopiedCommandGivesTheFiguresOnScreen) {
  type(part<QLineEdit>("ber"), "3e-7");
  session.editor.edit({2}, Field::method, "accurate");
  session.editor.edit({2}, Field::block, "4");
  settle();
  press("Ctrl+Shift+C");
  QProcess shell;
  shell.start("sh", {"-c", '"' + QApplication::applicationDirPath() + "\"/" +
                               QApplication::clipboard()->text() + " --json"});
  ASSERT_TRUE(shell.waitForFinished(kPatience));
  EXPECT_EQ(parse_json(shell.readAllStandardOutput().toStdString())["overhead"],
            session.measurements.results().current.overhead.value);
}

}  // namespace
}  // namespace abft::test
