#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

class Baselines : public testing::Test {
 protected:
  const Scratch scratch;
  const std::string tuned = scratch.write("tuned.json", R"({"layers": {
      "conv1": {"t1": 0.01, "t2": 0.01, "block": 2, "ber": 1e-6},
      "layer1.0.conv1": {"block": 3, "uncorrectable": "recompute", "ber": 1e-6}}})");
  const std::string untuned = scratch.write(
      "untuned.json", R"({"layers": {"conv1": {"ber": 1e-6}, "layer1.0.conv1": {"ber": 1e-6}}})");
};

TEST_F(Baselines, ASweepKeepsTunedSettingsToTheirOwnMethod) {
  const Words sweep{"sweep", "--json", "--images",  "32",
                    "--ber", "1e-6",   "--methods", "accurate,guarded,block-approx"};
  const Json points = points_of(run_abft(joined(sweep, {"--config", tuned})));
  const Json plain = points_of(run_abft(joined(sweep, {"--config", untuned})));
  EXPECT_EQ(points[0], plain[0]);
  EXPECT_EQ(points[1], plain[1]);
  EXPECT_NE(points[2]["overhead"], plain[2]["overhead"]);
  EXPECT_EQ(points[2]["per_layer"], true);
  EXPECT_EQ(points[2], evaluate({"--images", "32", "--config", tuned, "--relative"}));

  const Json typed = points_of(run_abft(joined(sweep, {"--config", untuned, "--layer", "conv1:block=2"})));
  EXPECT_NE(typed[1]["overhead"], plain[1]["overhead"]);
  EXPECT_EQ(typed[1]["per_layer"], true);
}

TEST_F(Baselines, ThePapersUntunedMethodsAreUntunedAndInTheConfigsFormat) {
  const auto summary = [&](const std::string& config, const Words& more) {
    return run_abft(joined({"paper", "--json", "--config", config, "--out", config + ".report", "--images",
                            "16", "--tune", "never", "--ber", "1e-6", "--figures", "7"},
                           more))
        .json()["summary"];
  };
  EXPECT_EQ(summary(tuned, {"--format", "fp32"}), summary(untuned, {"--format", "fp32"}));
  const Json rows = summary(scratch.write("bf16.json", R"({"format": "bf16"})"), {});
  ASSERT_EQ(rows.size(), 5);
  EXPECT_EQ(rows[0]["format"], "bf16");
  EXPECT_EQ(summary(untuned, {"--layer", "conv1:format=bf16"})[0]["format"], "mixed");
}

}  // namespace
}  // namespace abft::test
