#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

TEST(CommandLine, TunesAConfigThatRepeatsItsHeldOutFigures) {
  const Scratch scratch;
  const std::string out = scratch.path("tuned.json");
  const Json tuned = run_abft({"tune", "--json", "--ber", "1e-6", "--max-drop", "2%", "--images", "48",
                               "--budget", "3", "--method", "block-approx", "--out", out})
                         .json();
  const Json repeated = evaluate({"--config", out});
  for (const char* key : {"images", "accuracy", "drop_high", "overhead", "flips"})
    EXPECT_EQ(repeated[key], tuned["held_out"][key]) << key;
  EXPECT_EQ(tuned["met"], tuned["held_out"]["drop_high"] <= 0.02);
  EXPECT_TRUE(read_json(out)["layers"]["conv1"]["t1"].is_number());

  // The study alone is enough to go on.
  const Json more =
      run_abft({"tune", "--json", "--study", tuned["study"], "--budget", "4", "--out", out}).json();
  EXPECT_EQ(more["trials"][2], tuned["trials"][2]);
  EXPECT_EQ(more["trials"][tuned["trials"].size()]["stage"], "search");
  expect_refusal({"tune", "--study", tuned["study"], "--ber", "1e-7", "--out", out}, "config/defaults/ber");
  expect_refusal({"tune", "--study", tuned["study"], "--out", tuned["study"]}, "is also the study");
}

TEST(CommandLine, TuningChoosesTheMethodsThatAreNotNamed) {
  const Scratch scratch;
  const std::string out = scratch.path("tuned.json");
  const std::string config = scratch.write("own.json", R"({"layers": {"conv1": {"method": "approx"}}})");
  const Words run{"tune",       "--config", config,     "--ber",   "1e-6",
                  "--max-drop", "2%",       "--images", "48",      "--budget",
                  "3",          "--block",  "20",       "--layer", "layer1.0.conv1:method=weighted,t1=3sigma",
                  "--out",      out};
  const Json tuned = run_abft(joined(run, {"--json"})).json();
  EXPECT_LT(tuned["held_out"]["overhead"], tuned["paper_method"]["overhead"]);
  const Json layers = read_json(out)["export"]["thresholds"];
  EXPECT_EQ(layers["conv1"]["settings"]["method"], "approx");
  EXPECT_EQ(layers["layer1.0.conv1"]["settings"]["method"], "weighted");
  EXPECT_EQ(layers["layer1.0.conv1"]["block"], 20);
  EXPECT_NEAR(layers["layer1.0.conv1"]["t1"].get<double>() / layers["layer1.0.conv1"]["sigma"].get<double>(),
              3, 0.01);
  EXPECT_EQ(layers["layer1.0.conv2"]["settings"]["method"], "range");
  EXPECT_EQ(evaluate({"--config", out})["drop_high"], tuned["held_out"]["drop_high"]);
  EXPECT_THAT(run_abft(run).out,
              testing::AllOf(HasSubstr("The best uniform setting ("), HasSubstr("The paper's block-approx")));
}

TEST(CommandLine, ATargetIsNotMetWhereTooFewImagesAreHeldOutToShowIt) {
  const Scratch scratch;
  const Json tuned = run_abft({"tune", "--json", "--ber", "1e-9", "--images", "16", "--held-out", "32",
                               "--budget", "1", "--out", scratch.path("t.json")})
                         .json();
  ASSERT_LE(tuned["held_out"]["drop"], 0.01);
  EXPECT_EQ(tuned["met"], false);
  EXPECT_THAT(tuned["verdict"].get<std::string>(), HasSubstr("not confirmed"));
}

TEST(CommandLine, PrintsNoIntervalForTheOverheadOfOneBatch) {
  EXPECT_THAT(run_abft({"eval", "--images", "8"}).out, testing::ContainsRegex("\nOverhead +[0-9.]+% *\n"));
}

TEST(CommandLine, RefusesTuningThatCannotWork) {
  const Scratch scratch;
  const std::string out = scratch.path("tuned.json");
  expect_refusal({"tune"}, "--out: is missing");
  expect_refusal({"tune", "--out", out, "--target-accuracy", "90"},
                 "--target-accuracy: \"90\" is not a share");
  expect_refusal({"tune", "--out", out, "--max-drop", "nan"}, "--max-drop");
  expect_refusal({"tune", "--out", out, "--max-drop", "0.1", "--target-accuracy", "0.9"}, "both given");
  expect_refusal({"tune", "--out", out, "--images", "2000"}, "too few");
  expect_refusal({"tune", "--out", out, "--method", "accurate"}, "nothing to tune");
  expect_refusal({"paper", "--out", scratch.path(), "--figures", "4"}, "not an experiment");
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
  scratch.write("report.html", "mine");
  expect_refusal({"paper", "--out", scratch.path()}, "not from an earlier run");
}

TEST(CommandLine, ListsAttentionAsTwoLayers) {
  const Json layers = run_abft({"layers", "--model", "demo:vit", "--json"}).json()["layers"];
  const auto sizes = [&](int index) {
    return Json{layers[index]["name"], layers[index]["m"], layers[index]["k"], layers[index]["n"],
                layers[index]["gemms"]};
  };
  EXPECT_EQ(sizes(1), (Json{"blocks.0.attn.qkv", 192, 64, 17, 1}));
  EXPECT_EQ(sizes(2), (Json{"blocks.0.attn.qk", 17, 16, 17, 4}));
  EXPECT_EQ(sizes(3), (Json{"blocks.0.attn.av", 17, 17, 16, 4}));
  EXPECT_THAT(run_abft({"layers"}).out, HasSubstr("batch_norm"));
}

TEST(CommandLine, EvalPrintsTheDocumentedKeys) {
  const Json result = run_abft({"eval", "--json", "--images", "20", "--relative"}).json();
  for (const char* key :
       {"method", "ber", "images", "accuracy", "accuracy_low", "accuracy_high", "clean_accuracy", "sdc_rate",
        "overhead", "flips", "seconds", "overhead_multiplications", "relative_total"}) {
    EXPECT_TRUE(result.contains(key)) << key;
  }
  for (const char* key : {"name", "m", "n", "k", "gemms", "flips", "alarms", "corrected", "zeroed"})
    EXPECT_TRUE(result["layers"][0].contains(key)) << key;
}

TEST(CommandLine, EachPointOfASweepIsAnEval) {
  const Scratch scratch;
  const Json sweep = run_abft({"sweep", "--json", "--images", "40", "--ber", "1e-8,1e-6", "--methods",
                               "none,approx", "--csv", scratch.path("out.csv")})
                         .json();
  ASSERT_EQ(sweep["points"].size(), 4);
  EXPECT_EQ(without_time(sweep["points"][3]),
            evaluate({"--images", "40", "--ber", "1e-6", "--method", "approx", "--threads", "1"}));
  const std::string csv = read_text(scratch.path("out.csv"), 1);
  EXPECT_EQ(std::ranges::count(csv, '\n'), 5);
  EXPECT_THAT(csv, testing::StartsWith("method,ber,"));
}

TEST(CommandLine, OptionsReplaceDefaultsAndLeaveOverrides) {
  const Scratch scratch;
  const std::string config =
      scratch.write("c.json", R"({"layers": {"conv1": {"ber": 1e-5, "method": "accurate"}}})");
  const Json result = evaluate({"--images", "16", "--config", config, "--ber", "0"});
  EXPECT_EQ(result["method"], "mixed");
  EXPECT_GT(result["flips"], 0);
  EXPECT_EQ(result["flips"], result["layers"][0]["flips"]);
  EXPECT_EQ(evaluate({"--images", "16", "--config", config, "--method", "none"})["overhead"], 0);
}

TEST(CommandLine, AnExportRepeatsItsRun) {
  const Scratch scratch;
  const Json first = evaluate({"--model", "demo:vit", "--skip", "7", "--images", "30", "--trials", "2",
                               "--format", "q8.8", "--ber", "1e-5", "--export", scratch.path("e.json")});
  EXPECT_EQ(evaluate({"--config", scratch.path("e.json")}), first);
  const Json absolute = read_json(scratch.path("e.json"))["export"]["thresholds"]["head"];
  EXPECT_DOUBLE_EQ(absolute["t1"], 8 * absolute["sigma"].get<double>());
  EXPECT_GT(absolute["t1_floor"], 0);
}

TEST(CommandLine, BenchValidatesAndTimes) {
  const Json bench = run_abft({"bench", "--json", "--images", "32", "--parts", "pass,edit"}).json();
  EXPECT_EQ(bench["figures"]["layers_rerun_on_return"], 0);
  const Json& passes = bench["passes"];
  EXPECT_EQ(passes.size(), 4);
  EXPECT_GT(passes["faulty"]["images_per_second"], 0);
}

TEST(CommandLine, BadSettingsAreNamed) {
  for (const Words& words : std::vector<Words>{{"--ber", "-1e-8"},
                                               {"--ber", "nan"},
                                               {"--t1", "-1"},
                                               {"--t2", "inf"},
                                               {"--block", "-4"},
                                               {"--method", "best"},
                                               {"--format", "q0.8"},
                                               {"--images", "0"},
                                               {"--skip", "2000"},
                                               {"--trials", "x"},
                                               {"--device", "tpu"},
                                               {"--colour", "red"},
                                               {"--logits", "/no/such/l.npy"}}) {
    expect_refusal({"eval", words[0], words[1]}, words[0]);
  }
  expect_refusal({"sweep", "--ber", "1e-8,,1e-7"}, "--ber");
}

TEST(CommandLine, BadFilesAreNamed) {
  const Scratch scratch;
  const std::string weights = InputFile(resource_path("demo/cnn/model.safetensors")).whole(8);
  const auto folder = [&](const std::string& name, const std::string& architecture,
                          const std::string& bytes) {
    Json config = read_json(resource_path("demo/cnn/config.json"));
    config["architecture"] = architecture;
    scratch.write(name + "/config.json", config.dump());
    scratch.write(name + "/model.safetensors", bytes);
    return scratch.path(name);
  };
  expect_refusal({"layers", "--model", scratch.path("gone")}, "gone");
  expect_refusal({"layers", "--model", folder("cut", "cifar_resnet8", weights.substr(0, weights.size() - 1))},
                 "cut short");
  expect_refusal({"layers", "--model", folder("deeper", "cifar_resnet20", weights)}, "lacks the tensor");
  expect_refusal({"layers", "--model", folder("unknown", "alexnet", weights)}, "alexnet");
  expect_refusal({"layers", "--model", scratch.write("junk.pt2", "PK\3\4junk")}, "junk.pt2");
  expect_refusal({"eval", "--model", folder("good", "cifar_resnet8", weights)}, "--data");
  expect_refusal({"eval", "--data", scratch.path("gone.bin")}, "gone.bin");
  expect_refusal({"eval", "--data", scratch.write("colour.bin", std::string(3073, '\1'))}, "3×32×32");
  expect_refusal({"eval", "--config", scratch.write("cut.json", "{\"seed\":")}, "cut.json");
  expect_refusal({"eval", "--config", scratch.write("other.json", R"({"layers": {"fc9": {"t1": 1}}})")},
                 "fc9");
}

TEST(CommandLine, AFailedRunLeavesFilesAsTheyWere) {
  const Scratch scratch;
  const std::string kept = scratch.write("kept.json", "{}");
  expect_refusal({"sweep", "--model", "gone", "--csv", kept}, "gone");
  expect_refusal({"sweep", "--config", kept, "--csv", kept}, "also an input");
  EXPECT_EQ(read_text(kept, 1), "{}");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

}  // namespace
}  // namespace abft::test
