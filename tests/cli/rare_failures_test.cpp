#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

TEST(Precision, RunsUntilTheRateIsKnownAndGivesFit) {
  const Words run{"--method", "none", "--ber", "1e-15", "--precision", "20%", "--inferences-per-second",
                  "30"};
  const Json result = evaluate(run);
  const double rate = result["sdc_rate"];
  EXPECT_GT(rate, 0);
  EXPECT_LE(result["sdc_rate_high"], 1.2 * rate);
  EXPECT_GE(result["sdc_rate_low"], 0.8 * rate);
  EXPECT_EQ(result["precision_met"], true);
  EXPECT_DOUBLE_EQ(result["fit"], rate * 30 * 3600e9);
  EXPECT_THAT(run_abft(joined({"eval"}, run)).out,
              testing::ContainsRegex("\nSDC rate +[1-9]\\.[0-9]e-[0-9]+ +[1-9]"));
}

TEST(Precision, PassesAMethodWithoutFailuresAndFailsOneWithMany) {
  const auto is_met = [](const char* method) {
    return evaluate({"--method", method, "--ber", "1e-12", "--max-sdc", "1e-6"})["met"];
  };
  EXPECT_EQ(is_met("block-approx"), true);
  EXPECT_EQ(is_met("none"), false);
}

TEST(Precision, EndsWithoutFaultsAndRefusesWhatCannotWork) {
  EXPECT_EQ(evaluate({"--ber", "0", "--precision", "10%"})["precision_met"], false);
  expect_refusal({"eval", "--precision", "0"}, "--precision");
  expect_refusal({"eval", "--precision", "10%", "--shard", "0/2"}, "--shard");
  expect_refusal({"eval", "--inferences-per-second", "fast"}, "is not a rate");
  expect_refusal({"eval", "--inferences-per-second", "1e300"}, "is not a rate");
}

}  // namespace
}  // namespace abft::test
