// An export gives the behaviour that was simulated: in each form, on other data, and from earlier releases.
#include <fmt/format.h>

#include <numeric>
#include <sstream>

#include "engine/common/csv.h"
#include "engine/common/text.h"
#include "engine/config/export_forms.h"
#include "engine/config/values.h"
#include "engine/results/report.h"
#include "engine/run/evaluator.h"
#include "engine/run/setup.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

using Row = std::map<std::string, std::string>;

std::vector<Row> rows_in(const std::string& csv) {
  CsvReader reader(csv, ',');
  CsvReader::Row headings;
  reader.next(headings);
  std::vector<Row> rows;
  for (CsvReader::Row row; reader.next(row);) {
    rows.emplace_back();
    for (std::size_t column = 0; column < headings.cells.size(); ++column)
      rows.back()[headings.cells[column]] = row.cell(column);
  }
  return rows;
}

// A C program prints the header's table.
std::vector<Row> rows_in_header(const std::string& header, const Row& like) {
  std::string headings;
  std::string prints;
  for (const auto& [column, example] : like) {
    if (column == "weight_scales" || column == "smoothing_shifts") continue;
    headings += column + ',';
    prints += to_number(example) ? fmt::format("printf(\"%.17g,\", (double)one->{});", column)
                                 : fmt::format("printf(\"%s,\", one->{});", column);
  }
  const Scratch scratch;
  scratch.write("tuned.h", header);
  const std::string source = scratch.write("print.c", fmt::format(R"(#include <stdio.h>
#include "tuned.h"
int main(void) {{
  puts("{}weight_scales");
  for (const struct abft_layer *one = abft_layers; one < abft_layers + ABFT_LAYER_COUNT; ++one, puts("")) {{
    {}
    for (int at = 0; at < one->weight_scale_count; ++at) printf("%.17g ", one->weight_scales[at]);
  }}
}})",
                                                                  headings, prints));
  const Outcome outcome = run_shell(fmt::format("cc -Wall -Werror '{0}' -o '{0}.out' && '{0}.out'", source));
  EXPECT_EQ(outcome.err, "");
  return rows_in(outcome.out);
}

// All but the faults comes from the row, as the manual describes its columns.
void take_from(const Row& row, LayerAction& action) {
  const auto number = [&](const char* column) { return std::stod(row.at(column)); };
  const auto whole = [&](const char* column) { return std::stoi(row.at(column)); };
  action.protection = {.checksums = whole("checksums") == 1,
                       .block = whole("block"),
                       .uncorrectable = parse_uncorrectable(row.at("uncorrectable")),
                       .gemm_threshold = number("gemm_threshold"),
                       .tile_threshold = number("tile_threshold"),
                       .line_threshold = number("line_threshold"),
                       .x_sum_limit = number("x_sum_limit"),
                       .w_sum_limit = number("w_sum_limit"),
                       .range = {whole("range_test") == 1, static_cast<float>(number("lowest")),
                                 static_cast<float>(number("highest"))},
                       .guided = whole("guided") == 1,
                       .runs = whole("runs"),
                       .round_off = number("t2_floor"),
                       .plausible = {true, static_cast<float>(number("plausible_lowest")),
                                     static_cast<float>(number("plausible_highest"))}};
  action.quantisation = {{}, number("input_scale"), whole("weight_zero_point"), whole("input_zero_point")};
  std::istringstream scales(row.at("weight_scales"));
  for (double scale = 0; scales >> scale;) action.quantisation.weight_scales.push_back(scale);
  action.faults.format = parse_format(row.at("format"));
  action.faults.scales = {-std::ilogb(number("weight_step")), -std::ilogb(number("input_step")),
                          whole("weight_zero_point"), whole("input_zero_point")};
}

class Exports : public testing::Test {
 protected:
  Exports() {
    constexpr std::array kSettings{std::pair{"accurate", "fp32"},     std::pair{"guarded", "fp32"},
                                   std::pair{"guarded", "int8"},      std::pair{"none", "bf16"},
                                   std::pair{"range", "int8"},        std::pair{"tmr", "q8.8"},
                                   std::pair{"block-approx", "int8"}, std::pair{"dmr", "fp16"}};
    for (std::size_t index = 0; const Layer& layer : subject.info().layers) {
      const auto [method, format] = kSettings.at(index++ % kSettings.size());
      config.override_with(layer.name, Field::method, method);
      config.override_with(layer.name, Field::format, format);
    }
    config.override_with(subject.info().layers.at(4).name, Field::uncorrectable, "clamp");
    result = evaluator.evaluate(config);
    exported = export_json(subject, evaluator.selection(), result);
  }

  // The demo's samples, but darker, so that they would calibrate differently.
  Subject with_other_data() const { return abft::Setup{{.name = "demo:vit", .deviation = "0.6"}}.open({}); }

  const Subject subject = abft::Setup{{"demo:vit"}}.open({});
  Evaluator evaluator{subject, {.samples = subject.info().batch}};
  Config config{.defaults = {.ber = 3e-6, .t1 = {1, true}, .t2 = {1, true}}};
  Result result;
  OrderedJson exported;
};

TEST_F(Exports, TheCsvAndTheHeaderEachReproduceARun) {
  ASSERT_GT(std::min({result.tally.poisoned, result.tally.recomputed, result.tally.corrected,
                      result.tally.clamped}),
            0);
  const std::vector<Row> of_csv = rows_in(export_text(exported, "tuned.csv"));
  const Span slots{0, subject.info().batch};
  std::vector<Index> samples(slots.size());
  std::iota(samples.begin(), samples.end(), 0);
  for (const std::vector<Row>& rows :
       {of_csv, rows_in_header(export_text(exported, "tuned.h"), of_csv.at(0))}) {
    std::vector<LayerAction> actions =
        actions_for(PointKey::of({.defaults = {Method::none, config.defaults.ber}}, subject.info(), false),
                    subject, 1, {});
    ASSERT_EQ(rows.size(), actions.size());
    for (LayerAction& action : actions) take_from(rows[action.layer], action);
    const PassResult pass =
        subject.model->run({.from = subject.prepare(samples, 0), .samples = slots, .actions = actions});
    for (const LayerAction& action : actions)
      EXPECT_EQ(pass.tallies[action.layer], result.layers[action.layer].tally)
          << rows[action.layer].at("layer");
  }
}

TEST_F(Exports, TheJsonReproducesARunAndItsNumbersHoldOnOtherData) {
  const Config again = config_in(exported).config;
  EXPECT_EQ(Evaluator(subject, evaluator.selection()).evaluate(again).tally, result.tally);
  EXPECT_EQ(config_in(to_json(ConfigFile{again, {}})).config, again) << "A study that is saved keeps them.";

  const Subject other = with_other_data();
  Evaluator on_other(other, evaluator.selection());
  const auto thresholds_of = [&](const Config& one) {
    return Json(export_json(other, evaluator.selection(), on_other.evaluate(one))["export"]["thresholds"]);
  };
  EXPECT_EQ(thresholds_of(again), Json(exported["export"]["thresholds"]));
  EXPECT_NE(thresholds_of(config), Json(exported["export"]["thresholds"]));
}

TEST_F(Exports, AnEditOfAThresholdAppliesAndSoDoesOneOfASetting) {
  const std::string first = subject.info().layers[0].name;
  ASSERT_GT(result.layers[0].tally.alarms, 0);
  OrderedJson edited = exported;
  edited["export"]["thresholds"][first]["t1_floor"] = 1e100;
  EXPECT_LT(evaluator.evaluate(config_in(edited).config).layers[0].tally.alarms,
            result.layers[0].tally.alarms);

  edited = exported;
  edited["defaults"]["t1"] = "50sigma";
  edited["defaults"]["block"] = 5;
  EXPECT_EQ(evaluator.evaluate(config_in(edited).config).tally,
            evaluator.evaluate(config.with_all(Field::t1, "50sigma").with_all(Field::block, "5")).tally);
  EXPECT_THAT([&] { export_text(edited, "tuned.csv"); }, refuses("changed after"));
}

TEST(EarlierExports, KeepTheirFigures) {
  const Path path = ABFT_TESTS_DIR "/unit/export-version-1-int8.json";
  const abft::Setup setup = abft::Setup::from_config(path);
  const Result found = Evaluator(setup.open({}), setup.selection).evaluate(setup.config);
  const Json then = read_json(path)["export"]["result"];
  EXPECT_EQ(found.tally.flips, then["flips"]);
  EXPECT_EQ(found.measures[Role::clean_quality].value, then["clean_accuracy"]);
  EXPECT_NEAR(found.measures[Role::quality].value, then["accuracy"], 0.01);
  EXPECT_NEAR(found.overhead.value, then["overhead"], 0.002 * then["overhead"].get<double>());
  EXPECT_NEAR(found.tally.out_of_range, then["out_of_range"], 0.002 * then["out_of_range"].get<double>());
}

TEST(EarlierExports, WithoutShapesAreNotTurnedIntoZeros) {
  const OrderedJson early = OrderedJson::parse(read_text(ABFT_TESTS_DIR "/unit/export-version-1.json", 1));
  EXPECT_THAT([&] { export_text(early, "tuned.h"); }, refuses("Export it again"));
}

}  // namespace
}  // namespace abft::test
