#include "engine/common/text.h"
#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

Words write_shards(const Scratch& scratch, const Words& run, int count) {
  Words files;
  for (int index = 0; index < count; ++index) {
    const std::string shard = std::to_string(index) + '/' + std::to_string(count);
    files.push_back(scratch.write("шард " + shard + ".json", run_abft(joined(run, {"--shard", shard})).out));
  }
  return files;
}

TEST(Shards, MergeIntoExactlyTheUnshardedSweep) {
  const Scratch scratch;
  const Words run{"sweep", "--skip",          "5",         "--images",        "70", "--trials", "2",
                  "--ber", "1e-13,1e-8,1e-6", "--methods", "accurate,guarded"};
  const Json whole = points_of(run_abft(joined(run, {"--json", "--csv", scratch.path("whole.csv")})));
  ASSERT_EQ(whole.size(), 6);
  for (const int count : {1, 3, 8}) {  // The last has shards with no samples.
    Words files = write_shards(scratch, run, count);
    std::ranges::reverse(files);
    EXPECT_EQ(points_of(run_abft(joined({"merge", "--json"}, files))), whole) << count;
  }
}

TEST(Shards, MergeIntoExactlyTheUnshardedEval) {
  const Scratch scratch;
  const Words options{"--model", "demo:vit", "--images", "90", "--ber", "1e-6", "--relative"};
  const Words files = write_shards(scratch, joined({"eval"}, options), 2);
  EXPECT_EQ(without_time(run_abft(joined({"merge", "--json"}, files)).json()), evaluate(options));
}

TEST(Shards, ThatAreMissingRepeatedOrMismatchedAreRefused) {
  const Scratch scratch;
  const Words run{"eval", "--images", "64"};
  const Words files = write_shards(scratch, run, 2);
  expect_refusal({"merge", files[0]}, "missing");
  expect_refusal({"merge", files[0], files[1], files[1]}, "shard 1");
  for (const Words& other :
       std::vector<Words>{{"--seed", "2"}, {"--t1", "3"}, {"--model", "demo:vit"}, {"--skip", "1"}}) {
    const std::string odd =
        scratch.write("odd.json", run_abft(joined(joined(run, other), {"--shard", "1/2"})).out);
    expect_refusal({"merge", files[0], odd}, "odd.json");
  }
  expect_refusal({"merge", scratch.write("whole.json", run_abft(joined(run, {"--json"})).out)}, "--shard");
  expect_refusal({"merge", files[0], scratch.write("cut.json", read_text(files[1], 8).substr(0, 900))},
                 "cut.json");
  for (const char* shard : {"2/2", "-1/2", "1", "0/0"}) expect_refusal({"eval", "--shard", shard}, "--shard");
}

TEST(Checkpoints, AKilledSweepResumesToTheSameFigures) {
  const Scratch scratch;
  const std::string saved = scratch.path("progress.json");
  const Words run{"sweep", "--json", "--ber", "1e-5", "--methods", "none,guarded", "--threads", "1"};
  // Slower on a quick machine, where the run would otherwise end before it has anything to save.
  const std::string until_saved =
      "f() { \"$@\" & until [ -e " + shell_word(saved) +
      " ]; do sleep 0.05; kill -STOP $! || exit; sleep 0.3; kill -CONT $!; done; kill -9 $!; }; f";
  const Words saving = joined(run, {"--checkpoint", saved});
  ASSERT_EQ(run_abft(saving, until_saved).out, "");
  expect_refusal(joined(saving, {"--seed", "2"}), "another run");
  const Outcome resumed = run_abft(saving);
  EXPECT_THAT(resumed.err, HasSubstr("Resuming after"));
  EXPECT_EQ(points_of(resumed), points_of(run_abft(run)));
  EXPECT_FALSE(std::filesystem::exists(saved));
}

}  // namespace
}  // namespace abft::test
