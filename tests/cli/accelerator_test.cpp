#include "engine/common/text.h"
#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

const Words kOnAnArray{"--format", "int8", "--array", "8x8", "--images", "32"};

Json run_json(const std::string& command, const Words& words) {
  const Outcome outcome = run_abft(joined({command, "--json"}, words));
  EXPECT_EQ(outcome.err, "");
  return outcome.json();
}

TEST(Accelerator, ChargesThreeRunsTwiceInEveryCost) {
  const Json result = evaluate(joined(kOnAnArray, {"--method", "tmr", "--ber", "0"}));
  EXPECT_NEAR(result["overhead_cycles"], 2, 0.01);
  EXPECT_NEAR(result["overhead_energy"], 2, 0.01);
  std::int64_t cycles = 0;
  double multiply_adds = 0;
  for (const Json& layer : result["layers"]) {
    cycles += layer["cycles"].get<int>();
    multiply_adds += layer["m"].get<double>() * layer["k"].get<double>() * layer["n"].get<double>();
  }
  EXPECT_EQ(result["cycles"], cycles);
  EXPECT_NEAR(result["energy_pj"], 0.3 * multiply_adds, 1e-3);
  const Json cheaper = evaluate(joined(kOnAnArray, {"--energy", "int8=0.03/0.05"}));
  EXPECT_NEAR(cheaper["energy_pj"], 0.15 * multiply_adds, 1e-3);
  EXPECT_FALSE(evaluate({"--images", "8"}).contains("cycles"));
}

TEST(Accelerator, BreaksExactlyTheOperationsThatTheDataflowMapsThere) {
  const auto with_remainder = [](const Json& size, int remainder) {
    return (size.get<int>() + 7 - remainder) / 8;
  };
  for (const std::string dataflow : {"ws", "os", "is"}) {
    const Json result = evaluate(
        joined(kOnAnArray, {"--dataflow", dataflow, "--broken-pe", "5,2", "--bits", "3", "--ber", "0"}));
    for (const Json& layer : result["layers"]) {
      const auto [down, across, streamed] = dataflow == "ws"   ? std::tuple("k", "m", "n")
                                            : dataflow == "os" ? std::tuple("n", "m", "k")
                                                               : std::tuple("k", "n", "m");
      EXPECT_EQ(layer["flips"], 32 * with_remainder(layer[down], 5) * with_remainder(layer[across], 2) *
                                    layer[streamed].get<int>())
          << dataflow << layer["name"];
    }
  }
}

TEST(Accelerator, KeepsItsHardwareInAnExportAndOnBothBackEnds) {
  const Scratch scratch;
  const Words words{"--format", "int8",           "--array", "8x8",     "--images",   "2",      "--broken-pe",
                    "1,1",      "--broken-pe",    "0,3",     "--fault", "stuck-at-1", "--bits", "20",
                    "--method", "block-accurate", "--block", "array"};
  const Json first = evaluate(joined(words, {"--export", scratch.path("chip.json")}));
  EXPECT_EQ(first["broken_elements"], 2);
  EXPECT_EQ(first["block"], 8);
  EXPECT_EQ(evaluate({"--config", scratch.path("chip.json")}), first);
  const Json simulated = evaluate({"--config", scratch.path("chip.json"), "--device", "cuda-sim"});
  for (const char* key : {"flips", "alarms", "corrected", "accuracy"})
    EXPECT_EQ(simulated[key], first[key]) << key;
}

TEST(Accelerator, RefusesWhatNeedsAnArray) {
  expect_refusal({"eval", "--broken-pe", "1,1"}, "--array");
  expect_refusal({"eval", "--block", "array"}, "--array");
  expect_refusal({"eval", "--array", "4x4", "--broken-pe", "1", "--broken-pe", "2"}, "ROW,COLUMN");
  expect_refusal({"eval", "--array", "4x4", "--broken-pe", "1,4"}, "outside");
  expect_refusal({"eval", "--array", "4x4", "--broken-pe", "1,1", "--format", "int8", "--bits", "exponent"},
                 "no bits");
  expect_refusal({"elements"}, "needs an array");
  expect_refusal({"yield", "--array", "4x4"}, "--broken-rate");
}

TEST(Undervolting, SavesWithTheSquareOfTheVoltageAndStopsWhereTheTargetIsMissed) {
  const Scratch scratch;
  const Json found =
      run_json("undervolt", {"--format", "int8", "--images", "400", "--max-drop", "3%", "--methods",
                             "none,tmr,block-approx", "--voltages",
                             scratch.write("v.csv", "V,BER\n1,0\n0.8,0\n0.7,1e-4\n0.6,1e-3\n"), "--plot",
                             scratch.path("v.svg"), "--csv", scratch.path("out.csv")});
  const Json& none = found["methods"][0];
  EXPECT_EQ(none["method"], "none");
  EXPECT_EQ(none["voltage"], 0.8);
  EXPECT_NEAR(none["energy_saved"], 0.36, 1e-12);
  EXPECT_EQ(none["points"].size(), 3);
  EXPECT_FALSE(found["is_illustration"]);

  // Reliable checks stay at the nominal voltage, and further runs do not.
  const double checks = evaluate(joined(kOnAnArray, {"--ber", "0"}))["overhead_energy"];
  EXPECT_NEAR(found["methods"][1]["net_energy"], 0.64 + checks, 1e-9);
  EXPECT_NEAR(found["methods"][2]["net_energy"], 3 * 0.64, 0.01);
  EXPECT_THAT(read_text(scratch.path("v.svg"), 1), HasSubstr("Supply voltage"));
}

TEST(Undervolting, SaysThatItsOwnTableIsAnIllustration) {
  EXPECT_THAT(run_abft({"undervolt", "--images", "64", "--methods", "none", "--max-drop", "20%"}).out,
              HasSubstr("illustration"));
}

TEST(Elements, MapsWhatEvalMeasuresForEachOne) {
  const Words words{"--format",   "int8",   "--array", "2x3",      "--fault",
                    "stuck-at-1", "--bits", "13",      "--images", "32"};
  const Json map = run_json("elements", words)["elements"];
  ASSERT_EQ(map.size(), 6);
  EXPECT_EQ(map[5]["row"], 1);
  EXPECT_EQ(map[5]["sdc_rate"],
            evaluate(joined(words, {"--broken-pe", "1,2", "--ber", "0", "--method", "none"}))["sdc_rate"]);
  EXPECT_GT(map[5]["sdc_rate"], 0);
}

TEST(Yield, CountsTheChipsWithinTheTarget) {
  const Words words = joined(kOnAnArray, {"--broken-rate", "1%", "--fault", "stuck-at-1", "--bits", "28"});
  const Json found = run_json("yield", joined(words, {"--chips", "12"}));
  const auto sound =
      std::ranges::count_if(found["chips"], [](const Json& chip) { return chip["broken_elements"] == 0; });
  EXPECT_THAT(sound, testing::AllOf(testing::Gt(0), testing::Lt(12)));
  EXPECT_DOUBLE_EQ(found["yield"], static_cast<double>(sound) / 12);
  EXPECT_EQ(found["chips"][4]["drop"],
            evaluate(joined(words, {"--chip", "5", "--ber", "0", "--method", "none"}))["drop"]);
}

TEST(Tuner, MinimisesCyclesWithBlocksOfTheArraysSize) {
  const Scratch scratch;
  const Json tuned =
      run_json("tune", {"--format", "int8",         "--array",  "8x8",     "--ber",
                        "1e-7",     "--minimise",   "cycles",   "--block", "array",
                        "--method", "block-approx", "--images", "32",      "--budget",
                        "3",        "--max-drop",   "5%",       "--out",   scratch.path("t.json")});
  EXPECT_EQ(tuned["held_out"]["block"], 8);
  EXPECT_EQ(tuned["trials"].back()["overhead"], tuned["held_out"]["overhead_cycles"]);
  EXPECT_NE(tuned["held_out"]["overhead"], tuned["held_out"]["overhead_cycles"]);
}

class HandOff : public testing::Test {
 protected:
  void export_vectors(const Words& settings) const {
    evaluate(joined({"--format", "int8", "--images", "8", "--export", scratch.path("e.json")}, settings));
    ASSERT_EQ(run_abft({"export", scratch.path("e.json"), "--vectors", scratch.path("vectors")}).err, "");
  }

  Outcome simulate(const std::string& change = "") const {
    return run_shell(shell_word(ABFT_TESTS_DIR "/../examples/tile_checker/run.sh") + ' ' +
                     shell_word(scratch.path("vectors")) + ' ' + change);
  }

  const Scratch scratch;
};

TEST_F(HandOff, TheCheckerPassesTheVectorsOfEveryKindOfLayer) {
  export_vectors({"--block", "6", "--t1", "2sigma", "--t2", "1sigma", "--layer", "conv1:method=guarded",
                  "--layer", "layer1.0.conv1:method=weighted", "--layer",
                  "layer1.0.conv2:method=block-accurate", "--layer",
                  "layer2.0.conv1:method=range,uncorrectable=clamp", "--layer",
                  "layer2.0.conv2:uncorrectable=recompute"});
  const Outcome outcome = simulate();
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("Layer 4 \"layer2.0.conv2\": PASS: alarms and repairs"));
}

TEST_F(HandOff, TheVectorsCatchEachThresholdThatIsOffByOne) {
  export_vectors({"--method", "none", "--layer",
                  "layer2.0.conv2:method=guarded,uncorrectable=zero,block=4,t1=2sigma,t2=1sigma"});
  ASSERT_EQ(simulate().status, 0);
  for (const char* setting : {"+t1=", "+t2=", "+lowest=", "+highest="}) {
    for (const char* steps : {"1", "-1"}) {
      const Outcome outcome = simulate(std::string(setting) + steps);
      EXPECT_EQ(outcome.status, 1) << setting << steps;
      EXPECT_THAT(outcome.out, HasSubstr("mismatches"));
    }
  }
}

TEST_F(HandOff, StatesWidthsThatHoldEverySum) {
  export_vectors({"--block", "16"});
  const Json layer = read_json(scratch.path("e.json"))["export"]["thresholds"]["layer2.0.conv2"];
  ASSERT_EQ(layer["input_zero_point"], -128);
  const double largest = 128.0 * 255 * layer["k"].get<double>();
  EXPECT_EQ(layer["bits"]["weight"], 8);
  EXPECT_EQ(layer["bits"]["input"], 9);
  EXPECT_EQ(layer["bits"]["tile_weight_sum"], 12);
  EXPECT_EQ(layer["bits"]["tile_checksum"], std::ceil(std::log2(256 * largest)) + 1);
  EXPECT_EQ(layer["bits"]["tile_output_sum"], 40);
  EXPECT_EQ(layer["bits"]["tile_deviation"], 41);
}

TEST_F(HandOff, RefusesFloatingPointAndNeverWritesOverTheExport) {
  evaluate({"--images", "8", "--export", scratch.path("fp32.json")});
  expect_refusal({"export", scratch.path("fp32.json"), "--out", scratch.path("p.sv")}, "int8");
  export_vectors({});
  const std::string inside = scratch.write("vectors/layers.txt", read_text(scratch.path("e.json"), 1));
  expect_refusal({"export", inside, "--vectors", scratch.path("vectors")}, "input");
}

}  // namespace
}  // namespace abft::test
