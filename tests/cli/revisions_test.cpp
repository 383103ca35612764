// Files of other engine revisions open, but their figures never pass for this engine's.
#include "engine/common/revision.h"
#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

namespace fs = std::filesystem;

const Path kSamples = ABFT_TESTS_DIR "/unit";

TEST(Revisions, ShardsOfEveryVersionMergeIntoTheirOwnFigures) {
  for (const int version : {1, 2}) {
    const Path shard = kSamples / ("shard-version-" + std::to_string(version) + ".json");
    const Json merged = run_abft({"merge", "--json", shard}).json();
    EXPECT_EQ(merged[kRevisionKey], version);
    EXPECT_EQ(std::ranges::count(merged["notes"], Json(revision_note(version))),
              version == kEngineRevision ? 0 : 1);
    // Later releases may print more keys, and work intervals out anew from the sums.
    const Json printed = read_json(shard).flatten();
    const Json now = merged.flatten();
    for (const auto& item : printed.items()) {
      const std::string& key = item.key();
      if (key.starts_with("/shard") || key.starts_with("/notes") || key.ends_with("_low") ||
          key.ends_with("_high"))
        continue;
      EXPECT_EQ(now.at(key), item.value()) << key;
    }
  }
}

TEST(Revisions, UnstampedShardsMergeWithEachOtherAndNoOthers) {
  const Scratch scratch;
  Words stamped;
  Words unstamped;
  for (const std::string index : {"0", "1"}) {
    Json shard =
        run_abft({"sweep", "--images", "32", "--ber", "1e-7", "--methods", "approx", "--shard", index + "/2"})
            .json();
    EXPECT_EQ(shard[kRevisionKey], kEngineRevision);
    EXPECT_GT(shard["shard"]["version"], 1) << "Releases without stamps would merge it.";
    stamped.push_back(scratch.write("new" + index, shard.dump()));
    shard["shard"]["version"] = 1;
    shard["shard"]["run"].erase(kRevisionKey);
    unstamped.push_back(scratch.write("old" + index, shard.dump()));
  }
  const Json merged = run_abft(joined({"merge", "--json", "--csv", scratch.path("r.csv")}, unstamped)).json();
  EXPECT_EQ(merged["points"][0]["images"], 32);
  EXPECT_EQ(merged["points"][0][kRevisionKey], 1);
  EXPECT_THAT(read_text(scratch.path("r.csv"), 1), testing::EndsWith(",1\n"));
  EXPECT_THAT(run_abft(joined({"merge"}, unstamped)).out, HasSubstr("engine revision 1"));
  expect_refusal({"merge", unstamped[0], stamped[1]}, "from revision 1");
  expect_refusal({"merge", stamped[0], unstamped[1]}, "engine revision 1");
}

TEST(Revisions, AnOldCheckpointStaysAndIsNotResumed) {
  const Scratch scratch;
  const std::string old = read_text(kSamples / "checkpoint-version-1.json", 1);
  const std::string path = scratch.write("progress.json", old);
  const Outcome outcome = run_abft({"eval", "--json", "--images", "32", "--checkpoint", path});
  EXPECT_THAT(outcome.err, HasSubstr("engine revision 1"));
  EXPECT_EQ(without_time(outcome.json()), evaluate({"--images", "32"}));
  EXPECT_EQ(read_text(path, 1), old);
}

TEST(Revisions, ACheckpointOfVersion2IsRead) {
  const Scratch scratch;
  Json saved = read_json(kSamples / "checkpoint-version-2.json");
  saved["run"][kRevisionKey] = kEngineRevision;
  expect_refusal({"eval", "--images", "8", "--checkpoint", scratch.write("progress.json", saved.dump())},
                 "another run");
}

TEST(Revisions, AnOldTuningStudyGivesItsSettingsAndNoTrial) {
  const Scratch scratch;
  const std::string old = read_text(kSamples / "version-1.study", 1);
  const Words tune{
      "tune", "--json", "--study", scratch.write("old.study", old), "--out", scratch.path("t.json")};
  const Json tuned = run_abft(tune).json();
  EXPECT_EQ(tuned[kRevisionKey], kEngineRevision);
  EXPECT_EQ(tuned["held_out"]["ber"], 1e-7);
  EXPECT_THAT(tuned["notes"].dump(), HasSubstr("engine revision 1"));
  EXPECT_NE(tuned["study"], scratch.path("old.study"));
  EXPECT_EQ(read_text(scratch.path("old.study"), 1), old);
  EXPECT_EQ(run_abft(tune).json()["study"], tuned["study"]);
}

TEST(Revisions, AnOldPaperFolderIsSetAsideAndMeasuredAnew) {
  const Scratch scratch;
  const Path folder = scratch.path("report");
  fs::copy(kSamples / "paper-version-1", folder, fs::copy_options::recursive);
  const Words paper{"paper",  "--json", "--out", folder, "--images", "16",
                    "--tune", "never",  "--ber", "1e-7", "--format", "fp32"};
  EXPECT_THAT(run_abft(joined(paper, {"--figures", "7"})).json()["notes"].dump(),
              HasSubstr("engine revision 1"));
  for (const char* name : {"figure-3.csv", "summary.csv", "report.html"})
    EXPECT_EQ(read_text(folder / "revision-1" / name, 1), read_text(kSamples / "paper-version-1" / name, 1));
  EXPECT_FALSE(fs::exists(folder / "figure-3.csv"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "studies"), {}), 2);
  EXPECT_THAT(run_abft(joined(paper, {"--figures", "3"})).out, testing::Not(HasSubstr("folder held")));
  EXPECT_TRUE(fs::exists(folder / "figure-7.csv"));
}

}  // namespace
}  // namespace abft::test
