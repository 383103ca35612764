// `abft tolerance`, and the settings that it and a sweep state in each row.
#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

TEST(ToleranceCommand, RanksMethodsOrTakesAConfig) {
  const Scratch scratch;
  const Words quick{"tolerance", "--json", "--max-drop", "10%", "--samples", "256"};
  const Json rows =
      run_abft(joined(quick, {"--methods", "none,range", "--csv", scratch.path("t.csv")})).json()["methods"];
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0]["method"], "range");
  EXPECT_GT(rows[0]["ber_low"], rows[1]["ber_high"]);
  EXPECT_GT(rows[0]["overhead"], 0);
  EXPECT_EQ(rows[1]["overhead"], 0);
  EXPECT_THAT(read_text(scratch.path("t.csv"), 1), testing::StartsWith("method,ber,ber_low,ber_high,"));

  const std::string config = scratch.write("c.json", R"({"defaults": {"method": "none"}})");
  EXPECT_EQ(run_abft(joined(quick, {"--config", config})).json()["methods"], Json::array({rows[1]}));
  expect_refusal({"tolerance", "--max-drop", "0"}, "--max-drop");
  expect_refusal({"tolerance", "--config", config, "--csv", config}, "is also");
}

TEST(Sweep, EachRowStatesTheModelAndTheSettingsInForce) {
  const Json points =
      points_of(run_abft({"sweep", "--json", "--samples", "16", "--ber", "1e-8", "--methods", "none,guarded",
                          "--t1", "2sigma", "--block", "8", "--layer", "conv1:t2=3"}));
  EXPECT_EQ(points[0]["model"], "demo:cnn");
  EXPECT_EQ(points[0]["t1"], Json());
  const Json expected{{"t1", "2sigma"}, {"t2", "mixed"},   {"block", 8}, {"uncorrectable", "recompute"},
                      {"range", 0.6},   {"stages", "both"}};
  for (const auto& item : expected.items()) EXPECT_EQ(points[1][item.key()], item.value()) << item.key();
}

}  // namespace
}  // namespace abft::test
