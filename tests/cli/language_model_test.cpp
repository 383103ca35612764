// Every command on a small language model. tests/oracle compares the figures themselves with transformers.
#include "tests/support/tiny_language_model.h"

namespace abft::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;

class LanguageModel : public testing::Test {
 protected:
  Outcome run(std::vector<std::string> words) const {
    words.insert(words.end(), {"--model", files_.model, "--data", files_.text});
    return run_abft(words);
  }

  Json json(std::vector<std::string> words) const {
    words.emplace_back("--json");
    const Outcome outcome = run(words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    Json result = outcome.json();
    result.erase("seconds");
    return result;
  }

  const Scratch scratch_;
  const TinyLanguageModel files_ = write_tiny_language_model(scratch_);
};

TEST_F(LanguageModel, NoMethodDoesHarmWithoutFaults) {
  for (const char* format : {"fp32", "bf16", "int8"}) {
    const Json sweep = json({"sweep", "--ber", "0", "--methods", "all", "--format", format});
    for (const Json& point : sweep["points"]) {
      EXPECT_EQ(point["perplexity"], point["clean_perplexity"]) << format << point["method"];
      EXPECT_EQ(point["alarms"], 0);
      EXPECT_EQ(point["kl_divergence"], 0);
    }
  }
}

TEST_F(LanguageModel, TheFirstTokenDoesNotBluntTheThresholds) {
  const std::string path = scratch_.path("export.json");
  json({"eval", "--method", "guarded", "--export", path});
  const Json layer = read_json(path)["export"]["thresholds"]["transformer.h.0.mlp.c_proj"];
  EXPECT_LT(layer["sigma"], 2);
  EXPECT_LT(layer["calibrated_highest"], 10);
  EXPECT_GT(layer["first_column_reach"], 100);
}

TEST_F(LanguageModel, OnlyAZeroedLogitBecomesTheLowest) {
  const std::string path = scratch_.path("export.json");
  json({"eval", "--method", "range", "--export", path});
  const Json layers = read_json(path)["export"]["thresholds"];
  EXPECT_LT(layers["lm_head"]["blank"], 0);
  EXPECT_EQ(layers["lm_head"]["blank"], layers["lm_head"]["calibrated_lowest"]);
  EXPECT_EQ(layers["lm_head"]["calibrated_highest"], -layers["lm_head"]["blank"].get<double>());
  EXPECT_FALSE(layers["transformer.h.0.mlp.c_proj"].contains("blank"));
}

TEST_F(LanguageModel, NoLaterTokenIsZeroedForAValueLikeTheFirstOnes) {
  const std::string path = scratch_.path("export.json");
  for (const auto& [method, limit] :
       {std::pair{"range", "highest"}, std::pair{"guarded", "plausible_highest"}}) {
    json({"eval", "--method", method, "--export", path});
    const Json layer = read_json(path)["export"]["thresholds"]["transformer.h.0.mlp.c_proj"];
    EXPECT_GT(layer[limit],
              layer["calibrated_highest"].get<double>() * layer["first_column_reach"].get<double>());
  }
}

TEST_F(LanguageModel, AnExportRepeatsItsRun) {
  const std::string path = scratch_.path("export.json");
  const Json first = json({"eval", "--format", "int8", "--method", "guarded", "--ber", "1e-5", "--context",
                           "24", "--export", path});
  const Json again = run_abft({"eval", "--json", "--config", path}).json();
  EXPECT_GT(first["corrected"], 0);
  for (const char* key : {"perplexity", "overhead", "corrected", "images", "context"})
    EXPECT_EQ(again[key], first[key]) << key;
  const std::string header = scratch_.path("config.h");
  ASSERT_EQ(run_abft({"export", path, "--out", header}).status, 0);
  EXPECT_THAT(read_text(header, 1), HasSubstr("abft_smoothing_shifts_0[]"));
}

TEST_F(LanguageModel, ThreadsShardsAndRareFaultsAddUpToTheSameFigures) {
  for (const char* ber : {"1e-6", "1e-12"}) {
    const Json whole = json({"eval", "--ber", ber, "--trials", "2", "--threads", "1"});
    EXPECT_EQ(whole, json({"eval", "--ber", ber, "--trials", "2", "--threads", "3"}));
    std::vector<std::string> merge{"merge", "--json"};
    for (const std::string shard : {"0", "1", "2"})
      merge.push_back(
          scratch_.write(shard, run({"eval", "--ber", ber, "--trials", "2", "--shard", shard + "/3"}).out));
    const Json merged = run_abft(merge).json();
    for (const char* key :
         {"perplexity", "perplexity_high", "kl_divergence", "sdc_rate", "overhead", "context"})
      EXPECT_EQ(merged[key], whole[key]) << key;
  }
}

TEST_F(LanguageModel, LogitsThatAreNotFiniteAreCountedAndRaiseThePerplexity) {
  const Json result = json({"eval", "--method", "none", "--ber", "1e-4"});
  const double share = result["non_finite_rate"];
  EXPECT_GT(share, 0.5);
  EXPECT_GE(std::log(result["perplexity"].get<double>()), 100 * share - 1e-3);
  EXPECT_GE(result["sdc_rate"], share);
  EXPECT_THAT(result["notes"].dump(), HasSubstr("not finite"));
}

TEST_F(LanguageModel, TheSimulatedGpuMeetsTheSameFaults) {
  const auto on = [&](const char* device) {
    return json({"eval", "--device", device, "--format", "int8", "--method", "guarded", "--ber", "1e-5",
                 "--context", "16", "--samples", "4"});
  };
  const Json cpu = on("cpu");
  const Json simulated = on("cuda-sim");
  for (const char* key : {"flips", "out_of_range", "corrected"}) EXPECT_EQ(simulated[key], cpu[key]) << key;
  EXPECT_THAT(simulated["perplexity"].get<double>() / cpu["perplexity"].get<double>(), DoubleNear(1, 1e-4));
}

TEST_F(LanguageModel, ProtectionRaisesTheTolerableBer) {
  const Json found = json({"tolerance", "--methods", "none,range", "--max-perplexity-rise", "2%"})["methods"];
  EXPECT_EQ(found[0]["method"], "range");
  EXPECT_GT(found[0]["ber"].get<double>(), 100 * found[1]["ber"].get<double>());
}

TEST_F(LanguageModel, VulnerabilityIsGivenByRole) {
  const Json roles = json({"vulnerability", "--bits", "0+30", "--samples", "16"})["roles"];
  ASSERT_EQ(roles.size(), 2 * 7);
  EXPECT_EQ(roles[0]["role"], "attn.c_attn");
  EXPECT_EQ(roles[0]["images"], 2 * 16);
  EXPECT_EQ(roles[0]["sdc_rate"], 0);
  EXPECT_GT(roles[1]["sdc_rate"], 0.02);
}

TEST_F(LanguageModel, TheTunerHoldsThePerplexity) {
  const std::string out = scratch_.path("tuned.json");
  const Json tuned = json({"tune", "--max-perplexity-rise", "2%", "--ber", "1e-6", "--context", "16",
                           "--samples", "8", "--budget", "6", "--out", out});
  EXPECT_EQ(tuned["met"], true);
  EXPECT_THAT(tuned["verdict"].get<std::string>(), HasSubstr("perplexity rise"));
  EXPECT_LE(tuned["held_out"]["perplexity_rise_high"], 0.02);
  EXPECT_LT(tuned["held_out"]["overhead"], 0.5);
  EXPECT_EQ(run_abft({"eval", "--json", "--config", out}).json()["perplexity"],
            tuned["held_out"]["perplexity"]);
}

TEST_F(LanguageModel, ASweepIsPlottedAsPerplexity) {
  const std::string plot = scratch_.path("sweep.svg");
  json({"sweep", "--ber", "1e-8,1e-6", "--plot", plot});
  EXPECT_THAT(read_text(plot, 1), HasSubstr(">Perplexity<"));
}

TEST_F(LanguageModel, OptionsOfOtherTasksAreRefused) {
  const std::string out = scratch_.path("tuned.json");
  EXPECT_THAT(run({"eval", "--context", "65"}).err, HasSubstr("--context"));
  EXPECT_THAT(run({"eval", "--size", "32"}).err, HasSubstr("is a model of text"));
  EXPECT_THAT(run({"tune", "--target-accuracy", "30%", "--out", out}).err,
              HasSubstr("--max-perplexity-rise"));
  EXPECT_THAT(run_abft({"tune", "--max-perplexity-rise", "1%", "--out", out}).err,
              HasSubstr("Only a language model"));
  for (const char* command : {"tolerance", "undervolt", "yield"}) {
    EXPECT_THAT(
        run_abft({command, "--max-perplexity-rise", "1%", "--array", "8x8", "--broken-rate", "1e-3"}).err,
        HasSubstr("Only a language model"));
  }
  EXPECT_THAT(run_abft({"eval", "--context", "16"}).err, HasSubstr("is no model of text"));
  EXPECT_THAT(run_abft({"eval", "--model", files_.model, "--data", "demo"}).err, HasSubstr("holds no text"));
  EXPECT_THAT(run({"eval", "--export", files_.text}).err, HasSubstr("input"));
}

}  // namespace
}  // namespace abft::test
