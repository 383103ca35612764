#include "engine/common/text.h"
#include "tests/gui/fixture.h"
#include "ui/layers/layer_diagram.h"
#include "ui/window/file_dialogs.h"

namespace abft::test {
namespace {

using Targets = LayerIndices;

double accuracy_with(std::vector<std::string> words) {
  words.insert(words.begin(), {"eval", "--json", "--images", "48"});
  return 100 * run_abft(words).json()["accuracy"].get<double>();
}

TEST_F(LayersTable, TheTreeFoldsFiltersSortsAndEditsManyRows) {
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

TEST_F(LayersTable, SetsOneLayersFormatAndFaultsAsTheCommandLineDoes) {
  const auto choose = [&](const char* name, const char* text) {
    auto& box = part<QComboBox>(name);
    box.isEditable() ? type(*box.lineEdit(), text) : QTest::keyClicks(&box, text);
  };
  choose("method", "guarded");
  choose("range", "0.45");
  click(tree(), cell(1, LayerModel::name));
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

TEST_F(LayersTable, MapsTheSdcRateByLayerAndBitAsTheCommandLineDoes) {
  session.editor.edit({}, Field::method, "none");
  session.editor.edit({}, Field::bits, "29-30");
  press("Alt+6");
  settle();
  const Json cells =
      run_abft({"vulnerability", "--json", "--images", "48", "--bits", "29-30"}).json()["cells"];
  const std::vector<chart::Datum> data = data_of("vulnerability_map");
  ASSERT_EQ(data.size(), 16);
  for (std::size_t index = 0; index < data.size(); ++index) {
    EXPECT_EQ(std::get<std::string>(data[index].x), cells[index]["layer"].get<std::string>());
    EXPECT_EQ(data[index].place.y, cells[index]["bit"]);
    EXPECT_EQ(data[index].colour, 100 * cells[index]["sdc_rate"].get<double>());
  }
}

TEST_F(LayersTable, TheKeyboardReachesCellsAndPastesFromASpreadsheet) {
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

TEST_F(LayersTable, OtherAxesAndTheHeatMapGiveTheCommandLinesFigures) {
  type(*part<QComboBox>("layer_format").lineEdit(), "q8.8");
  type(part<QLineEdit>("ber"), "1e-6");
  part<QComboBox>("layers_quality_plot_choice").setCurrentText("Accuracy");
  QTest::keyClick(&part<QComboBox>("axis"), Qt::Key_Down);
  settle();
  const chart::Point point = series("layers_quality_plot", "approx").at(2);
  EXPECT_EQ(point.x, 1);
  EXPECT_EQ(point.y,
            accuracy_with({"--format", "q8.8", "--ber", "1e-6", "--method", "approx", "--t1", "1sigma"}));
  for (int down = 0; down < 2; ++down) QTest::keyClick(&part<QComboBox>("axis"), Qt::Key_Down);
  settle();
  EXPECT_EQ(series("layers_quality_plot", "block-approx").at(1).y,
            accuracy_with({"--format", "q8.8", "--ber", "1e-6", "--block", "4"}));
  press("Alt+2");
  settle();
  const std::vector<chart::Datum> cells = data_of("accuracy_map");
  ASSERT_EQ(cells.size(), 49);
  const chart::Datum& cell = cells[2 * 7 + 4];
  EXPECT_EQ(std::pair(std::get<double>(cell.x), std::get<double>(cell.y)), std::pair(1.0, 16.0));
  EXPECT_EQ(cell.colour,
            accuracy_with({"--format", "q8.8", "--ber", "1e-6", "--t1", "1sigma", "--t2", "16sigma"}));
}

TEST_F(LayersTable, TheNetworkMapFindsTheWeakLayerAndSharesItsSelection) {
  session.editor.edit({3}, Field::method, "none");
  session.editor.edit({3}, Field::ber, "1e-6");
  press("Alt+3");
  settle();
  auto& losses = part<Plot>("loss_plot");
  const auto drop_of = [](const chart::Datum& datum) { return datum.place.y; };
  EXPECT_EQ(std::get<std::string>(std::ranges::max(data_of("loss_plot"), {}, drop_of).x), "layer2.0.conv1");
  double overhead = 0;
  for (const chart::Datum& datum : data_of("spending_plot")) overhead += datum.place.y;
  EXPECT_NEAR(overhead, 100 * session.measurements.results().current.overhead.value, 1e-9);

  QTest::mouseClick(&losses, Qt::LeftButton, {}, pixel_of(losses, 3, 1));
  settle();
  EXPECT_EQ(session.selection.layers(), Targets{3});
  EXPECT_TRUE(tree().selectionModel()->isSelected(cell(6, 0)));
  EXPECT_EQ(part<QLineEdit>("ber").text(), "1e-6");
  press("Alt+1");
  settle();
  EXPECT_THAT(part<Plot>("msd_plot").chart().x.title, HasSubstr("layer2.0.conv1"));

  press("Alt+4");
  settle();
  double shares = 0;
  for (const chart::Datum& datum : data_of("deviation_plot"))
    shares += std::isnan(datum.colour) ? 0 : datum.colour;
  EXPECT_NEAR(shares, 8 * 100, 1e-9);
}

TEST_F(LayersTable, AMistakeOpensTheErrorMapOfTheLayerThatCausedIt) {
  session.editor.edit({4}, Field::method, "none");
  session.editor.edit({4}, Field::ber, "1e-6");
  press("Alt+5");
  settle();
  auto& gallery = part<QListWidget>("mistakes");
  EXPECT_NEAR(gallery.count(), 48 * session.measurements.results().current.measures[Role::drop].value, 1.5);
  ASSERT_TRUE(QTest::qWaitFor([&] { return !series("error_map", "missed").empty(); }, kPatience))
      << "It opens on the first.";
  EXPECT_THAT(text_of("caption"), HasSubstr("layer2.0.conv2: 0 corrected, 0 zeroed"));
  EXPECT_GT(series("error_map", "missed").size(), 10);
  EXPECT_EQ(gallery.item(0)->icon().pixmap(32).toImage().pixelColor(16, 16).alpha(), 255)
      << "It has a picture.";
  click(tree(), cell(1, 0));
  EXPECT_TRUE(
      QTest::qWaitFor([&] { return part<QLabel>("caption").text().startsWith("conv1:"); }, kPatience));
}

TEST_F(Window, TheDiagramFoldsRepeatsAndSharesItsSelection) {
  session.sources.open({{"demo:vit"}, {}, {.samples = 16}});
  press("Ctrl+2");
  settle();
  auto& diagram = part<LayerDiagram>();
  const auto node_named = [&](const QString& name) {
    return *std::ranges::find(diagram.places().nodes, name, &DiagramLayout::Node::name);
  };
  const std::size_t repeats = (session.sources.layers().size() - 2) / 6;
  ASSERT_EQ(diagram.places().nodes.size(), 8);
  QTest::mouseClick(diagram.viewport(), Qt::LeftButton, {}, node_named("mlp.fc1").box.center());
  ASSERT_EQ(session.selection.layers().size(), repeats);
  for (const int layer : session.selection.layers())
    EXPECT_THAT(session.sources.layers()[layer].name, testing::EndsWith("mlp.fc1"));
  double overhead = 0;
  for (const DiagramLayout::Node& node : diagram.places().nodes)
    overhead += diagram.reading_of(node.layers).value;
  EXPECT_NEAR(overhead, session.measurements.results().current.overhead.value, 1e-12);

  press("Return");
  EXPECT_EQ(diagram.places().nodes.size(), session.sources.layers().size());
  press("Left");
  EXPECT_EQ(session.selection.layers(), Targets{4});
  press("Esc");
  EXPECT_TRUE(session.selection.layers().empty());

  session.editor.edit({}, Field::ber, "1e-6");
  QTest::keyClick(&part<QComboBox>("colouring"), Qt::Key_Down);
  settle();
  const Json alone = run_abft({"eval", "--json", "--model", "demo:vit", "--images", "16", "--method", "none",
                               "--ber", "0", "--layer", session.sources.layers()[1].name + ":ber=1e-6"})
                         .json();
  EXPECT_GT(alone["sdc_rate"], 0);
  EXPECT_EQ(diagram.reading_of({1}).value, alone["sdc_rate"]);
}

TEST_F(LayersTable, WorkComesBackAfterACrash) {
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

TEST_F(LayersTable, TheCopiedCommandGivesTheFiguresOnScreen) {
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
