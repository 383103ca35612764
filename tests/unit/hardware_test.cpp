#include "engine/config/config_file.h"
#include "engine/config/hardware_settings.h"
#include "engine/hardware/hardware_cost.h"
#include "engine/hardware/number_table.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

using enum Dataflow;

TEST(Cycles, AreScaleSimsForEachDataflow) {
  EXPECT_EQ(cycles_of({32, 32, weight_stationary}, 128, 256, 256), 11'199);
  EXPECT_EQ(cycles_of({32, 32, output_stationary}, 128, 256, 256), 10'175);
  EXPECT_EQ(cycles_of({32, 32, input_stationary}, 128, 256, 256), 14'207);
}

TEST(Tariff, ChargesARecomputationFarMoreCyclesThanOperations) {
  const GemmShape shape = GemmShape::plain(128, 256, 256);
  const Hardware hardware{.array = {32, 32}};
  const Charge cycles = Tariff(CostKind::cycles, hardware, shape, {})({.recomputed = 1});
  EXPECT_EQ(cycles.recovery, 8 * (64 + 32 + 1 - 2) - 1);
  EXPECT_EQ(Tariff(CostKind::operations, hardware, shape, {})({.recomputed = 1}).overhead(),
            1.0 / (128 * 256));
  EXPECT_EQ(Tariff(CostKind::cycles, hardware, shape, {})({.reruns = 2}).overhead(), 2);
}

TEST(Tariff, ChargesASearchAsTheSmallGemmsThatItTakes) {
  const Tariff tariff(CostKind::cycles, {.array = {32, 32}}, GemmShape::plain(128, 256, 256), {.block = 32});
  const Charge charge =
      tariff({.checked = 1, .tiles_tested = 32, .lines_located = 64, .cells_located = 1024});
  EXPECT_EQ(charge.detection, 6);
  EXPECT_DOUBLE_EQ(charge.recovery, (8 * 102 - 1) + (8 * 95 - 1) + (8 * 126 - 1) + 32);
}

TEST(Tariff, PricesTheArrayByItsOperandsAndTheChecksByItsSums) {
  const GemmShape shape = GemmShape::plain(10, 20, 30);
  const auto energy = [&](NumberFormat format, const Hardware& hardware = {}) {
    return Tariff(CostKind::energy, hardware, shape, {.format = format})({.checked = 1, .recomputed = 1});
  };
  const Charge int8 = energy(format_named("int8"));
  EXPECT_DOUBLE_EQ(int8.gemms, 6000 * (0.2 + 0.1));
  EXPECT_DOUBLE_EQ(int8.detection, 20 * 3.1 + (20 + 600 + 300) * 0.1);
  EXPECT_DOUBLE_EQ(int8.recovery, 20 * (0.2 + 0.1));
  EXPECT_DOUBLE_EQ(energy({}).gemms, 6000 * (3.7 + 0.9));
  EXPECT_DOUBLE_EQ(energy(format_named("bf16")).gemms, 6000 * (1.1 + 0.9));
  EXPECT_DOUBLE_EQ(energy(NumberFormat::fixed(4, 4)).gemms, 6000 * (0.2 + 0.03));
  Hardware own;
  set_energy(own.own_energies, "BF16", "0.1", "0.5");
  EXPECT_DOUBLE_EQ(energy(format_named("bf16"), own).gemms, 6000 * (0.5 + 0.9));
}

TEST(BrokenRate, BreaksThatShareAndOnlyAddsAsItRises) {
  Hardware hardware{.array = {64, 32}};
  std::size_t total = 0;
  for (hardware.chip = 1; hardware.chip <= 50; ++hardware.chip) {
    hardware.broken_rate = 0.05;
    const std::vector<Count> few = hardware.broken_numbers();
    hardware.broken_rate = 0.25;
    const std::vector<Count> many = hardware.broken_numbers();
    EXPECT_TRUE(std::ranges::includes(many, few));
    EXPECT_LT(many.back(), 64 * 32);
    total += many.size();
  }
  const double expected = 50 * 64 * 32 * 0.25;
  EXPECT_NEAR(total, expected, 4 * std::sqrt(expected * 0.75));
}

TEST(HardwareSection, OpensAsItWasSaved) {
  const ConfigFile file = read_config(ABFT_TESTS_DIR "/unit/config-version-1-hardware.json");
  Hardware expected{{16, 8, output_stationary}, {{3, 5}, {15, 0}}, 0.001, 7, {}, CostKind::energy};
  expected.own_energies["int8"] = {0.02, 0.15};
  EXPECT_EQ(file.config.hardware, expected);
  EXPECT_EQ(config_in(to_json(file)).config, file.config);
  EXPECT_FALSE(to_json(ConfigFile()).contains("hardware"));
}

TEST(HardwareSection, NamesWhatIsWrong) {
  for (const auto& [json, cause] :
       std::map<std::string, std::string>{{R"({"array": "32"})", "ROWSxCOLUMNS"},
                                          {R"({"array": "0x4"})", "from 1"},
                                          {R"({"broken_pe": [[1, 2]]})", "need an array"},
                                          {R"({"array": "4x4", "broken_pe": [[4, 0]]})", "outside"},
                                          {R"({"array": "4x4", "broken_pe": [[1]]})", "ROW,COLUMN"},
                                          {R"({"minimise": "cycles"})", "need an array"},
                                          {R"({"energy": {"int8": {"addition": 1}}})", "not an energy"},
                                          {R"({"array": "4x4", "dataflow": "rs"})", "dataflow"}})
    EXPECT_THAT([text = json] { hardware_in(parse_json(text)); }, refuses(cause)) << json;
}

TEST(VoltageTable, ReadsAsPeopleSaveIt) {
  const Scratch scratch;
  for (const char* text :
       {"voltage,ber\n0.9,0\n0.75,1e-8\n", "0.75 1e-8\n0.9   0",
        "\xEF\xBB\xBFVDD (V);BER\r\n\r\n0,9;0\r\n0,75;1,0E-08\r\n",
        "Chip A, 25 C\nBER\tSupply [mV]\n0\t900\n1e-8\t750\n", "# note\n0.9 V, 0\n750mV, 1e-8\n,,\n",
        "run,voltage_mv,error rate\n1,900,0\n2,750,1e-8\n",
        "\"Voltage\",\"BER\"\n\"0,9\",\"0\"\n\"0,75\",\"1e-8\"\n"}) {
    const std::vector<SupplyLevel> levels = read_supply_levels(scratch.write("levels.csv", text));
    ASSERT_EQ(levels.size(), 2) << text;
    EXPECT_EQ(std::tuple(levels[0].volts, levels[0].ber, levels[1].volts, levels[1].ber),
              std::tuple(0.9, 0.0, 0.75, 1e-8))
        << text;
  }
}

TEST(VoltageTable, NamesWhatIsWrong) {
  const Scratch scratch;
  for (const auto& [text, cause] :
       std::map<std::string, std::string>{{"", "no row"},
                                          {"0.9,0\n", "one voltage"},
                                          {"v,ber\nn/a,0\n0.8,0\n0.7,1e-9\n", "line 2"},
                                          {"0.9,\n0.8,0\n0.7,1e-9\n", "line 1"},
                                          {"0.9,0\n0.9,1e-9\n", "line 2"},
                                          {"900,0\n800,1e-9\n", "mV"},
                                          {"0.9,0\n0.8,often\n", "often"},
                                          {"1,0.9,0\n2,0.8,1e-9\n", "headings"},
                                          {"v,ber\n0,9,0\n0,8,1e-9\n", "decimal comma"}})
    EXPECT_THAT([path = scratch.write("levels.csv", text)] { read_supply_levels(path); }, refuses(cause))
        << text;
}

TEST(EnergyTable, ChangesOnlyItsOwnRows) {
  const Scratch scratch;
  const EnergyTable expected{{"int8", {0.01, 0.07}}};
  for (const char* text :
       {"int8,0.01,0.07\nfp32,0.9,3.7", "At 7 nm\nFormat;Multiply (pJ);Add (pJ)\nINT8;0,07;0,01\n"})
    EXPECT_EQ(read_energy_table(scratch.write("energy.csv", text)), expected) << text;
}

}  // namespace
}  // namespace abft::test
