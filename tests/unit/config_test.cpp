#include "engine/config/config_file.h"
#include "engine/config/config_table.h"
#include "engine/config/values.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

const std::vector<std::string> kLayers{"a", "b"};

Config read(const std::string& text) { return read_config(Scratch().write("config.json", text)).config; }

TEST(ConfigFile, ReadsVersionOne) {
  const ConfigFile file = read_config(ABFT_TESTS_DIR "/unit/export-version-1.json");
  EXPECT_EQ(file.config.defaults.format, NumberFormat::fixed(8, 8));
  EXPECT_EQ(file.config.seed, 7);
  EXPECT_EQ(
      file.config.settings_of("conv1"),
      (LayerSettings{
          Method::block_approx, 1e-7, {8, true}, {0.5, true}, 16, {}, {}, {}, NumberFormat::fixed(8, 8)}));
  EXPECT_EQ(file.config.settings_of("layer1.0.conv1"), (LayerSettings{Method::approx,
                                                                      1e-6,
                                                                      {12.5, false},
                                                                      {0.5, true},
                                                                      32,
                                                                      Uncorrectable::ignore,
                                                                      {},
                                                                      {},
                                                                      NumberFormat::fixed(8, 8)}));
  const Provenance from = file.provenance.value_or(Provenance());
  EXPECT_EQ(from.model, (ModelSource{.name = "demo:cnn", .mean = "0.3"}));
  EXPECT_EQ(from.selection, (Selection{5, 100, 2}));
}

TEST(ConfigFile, KeepsEveryDigitThroughASave) {
  Config config{.seed = UINT64_MAX, .defaults = {.ber = 1e-9 / 3, .t1 = {0.1 + 0.2, true}}};
  config.override_with("odd \"<b>\" name", Field::t2, "0.30000000000000004");
  EXPECT_EQ(read(json_text(to_json({config, {}}))), config);
}

TEST(ConfigFile, ReadsWhatEditorsAndPeopleWrite) {
  const Config clean = read(R"({"defaults": {"method": "block-accurate", "ber": 1e-7, "t1": "2sigma"}})");
  EXPECT_NE(clean, Config());
  EXPECT_EQ(read("\xef\xbb\xbf// mine\r\n{\"Defaults\": {\"Method\": \"Block_Accurate\", \"BER\": \"1E-07\", "
                 "\"T1\": \"2 σ\"}}\r\n"),
            clean);
}

TEST(ConfigFile, NamesWhatIsWrong) {
  const std::map<std::string, std::string> cases{{R"({"defaults": {"bre": 1}})", "bre"},
                                                 {R"({"defaults": {"ber": -1e-8}})", "defaults: ber"},
                                                 {R"({"defaults": {"t1": "nan"}})", "not a threshold"},
                                                 {R"({"layers": {"a": {"block": 1.5}}})", "block"},
                                                 {R"({"seed": 1, "seed": 2})", "twice"},
                                                 {R"({"version": 2, "new": 1})", "version"},
                                                 {R"({"defaults": {"ber")", "not valid JSON"},
                                                 {std::string(100'000, '['), "deeper"},
                                                 {"[]", "array"}};
  for (const auto& entry : cases) EXPECT_THAT([&] { read(entry.first); }, refuses(entry.second));
  EXPECT_THAT([] { read(R"({"layers": {"c": {"t1": 1}}})").check_layers(kLayers); }, refuses("lacks"));
}

TEST(ConfigFile, KeepsEverySettingOfALayer) {
  const Config config =
      read(R"({"defaults": {"format": "BF16", "site": "Outputs", "bits": [30, "0-3", 4, "sign"]},
      "layers": {"a": {"method": "guarded", "range": "50%", "stages": "range", "format": "int8", "site": "weights",
                       "fault": "burst_3", "bits": 7, "checks": "faulty", "uncorrectable": "recompute"}}})");
  EXPECT_EQ(get(config.defaults, Field::bits), "sign+0-4+30");
  EXPECT_EQ(config.settings_of("a").faults,
            (FaultModel{site_named("weights"), {.width = 3}, {1U << 7}, true}));
  EXPECT_EQ(config.settings_of("a").range, 0.5);
  EXPECT_EQ(read(json_text(to_json({config, {}}))), config);
  EXPECT_EQ(with_pasted({1, config.defaults}, kLayers, settings_table(config, kLayers), {}), config);
  for (const char* bad : {R"("bits": 32)", R"("bits": "1,")", R"("bits": [])", R"("fault": "burst-1")",
                          R"("range": 0)", R"("format": "q0.8")"})
    EXPECT_THAT([&] { read("{\"defaults\": {" + std::string(bad) + "}}"); }, refuses("is not a")) << bad;
  EXPECT_THAT([] { read(R"({"format": "int8", "defaults": {"format": "fp16"}})"); }, refuses("differs"));
}

TEST(Config, ASweepKeepsTheLayersInProportion) {
  Config config{.defaults = {.ber = 1e-8}};
  config.override_with("b", Field::ber, "4e-8");
  const Config scaled = config.with_highest_ber(1e-6, kLayers);
  EXPECT_DOUBLE_EQ(scaled.settings_of("a").ber, 2.5e-7);
  EXPECT_EQ(scaled.settings_of("b").ber, 1e-6);
  EXPECT_EQ(Config{.defaults = {.ber = 0}}.with_highest_ber(1e-6, kLayers).settings_of("a").ber, 1e-6);
}

TEST(Settings, MethodsArePresets) {
  const GemmShape shape = GemmShape::plain(64, 8, 64);
  const auto of = [&](Method method) { return effective({.method = method, .ber = 0}, shape); };
  const Threshold eight{8, true};
  EXPECT_EQ(of(Method::none), EffectiveSettings());
  EXPECT_EQ(of(Method::accurate), (EffectiveSettings{0, true, {}, {}, 0, Uncorrectable::ignore}));
  EXPECT_EQ(of(Method::block_accurate), (EffectiveSettings{0, true, {}, {}, 16, Uncorrectable::ignore}));
  EXPECT_EQ(of(Method::approx), (EffectiveSettings{0, true, eight, eight, 0, Uncorrectable::zero}));
  EXPECT_EQ(of(Method::block_approx), (EffectiveSettings{0, true, eight, eight, 16, Uncorrectable::zero}));
  EXPECT_EQ(effective({.uncorrectable = Uncorrectable::ignore}, shape).uncorrectable, Uncorrectable::ignore);
}

TEST(ConfigTable, ReadsBackWhatItWroteAndKeepsNamesAsText) {
  const std::vector<std::string> names{"=a", "b\",c", "d"};
  Config config;
  config.override_with("=a", Field::t1, "2sigma");
  config.override_with("b\",c", Field::block, "4");
  const std::string table = settings_table(config, names);
  EXPECT_THAT(table, testing::HasSubstr("\n'=a\tblock-approx\t1e-8\t2sigma\t"));
  EXPECT_EQ(with_pasted({}, names, table, {}), config);
  EXPECT_EQ(
      with_pasted({}, names, "My title\r\n\r\nBlock\tLAYER\tNote\r\n4\td\tx\r\n", {}).settings_of("d").block,
      4);
  EXPECT_THAT([&] { with_pasted({}, names, "layer\tt1\nd\t2,5", {}); }, refuses("Line 2, t1"));
  EXPECT_THAT([&] { with_pasted({}, names, "layer\tt1\ne\t2", {}); }, refuses("no layer \"e\""));
  EXPECT_EQ(with_pasted({}, names, "4\n\n2\n", {{}, names, Field::block}).settings_of("d").block, 2);
  EXPECT_THAT([&] { with_pasted({}, names, "1\n2\n3\n4", {{}, names, Field::block}); }, refuses("run off"));
}

}  // namespace
}  // namespace abft::test
