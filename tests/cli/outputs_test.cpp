#include "engine/common/text.h"
#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  Files() {
    fs::copy(fs::canonical(resource_path("demo/cnn")), scratch.path("m"));
    fs::copy(fs::canonical(resource_path("demo/data")), scratch.path("d"));
  }

  static Words on_copies(const Words& words) {
    return joined(words, {"--model", "m", "--data", "d", "--images", "16"});
  }

  std::map<Path, std::string> contents() const {
    std::map<Path, std::string> all;
    for (const Path& path : fs::recursive_directory_iterator(scratch.path()))
      all[path] = fs::is_regular_file(path) ? InputFile(path).sha256() : "";
    return all;
  }

  const Scratch scratch;
  const std::string inside = "cd " + shell_word(scratch.path()) + " &&";
};

TEST_F(Files, NoCommandReplacesAnInputOrAnotherOutput) {
  fs::copy(ABFT_TESTS_DIR "/unit/version-1.study", scratch.path("old.study"));
  fs::copy(ABFT_TESTS_DIR "/unit/shard-version-1.json", scratch.path("shard.json"));
  fs::create_symlink("shard.json", scratch.path("link.csv"));
  fs::create_directories(scratch.path("report/studies"));
  fs::create_symlink("../m/config.json", scratch.path("report/summary.csv"));
  const auto before = contents();
  for (const Words& words :
       {on_copies({"eval", "--export", "m/config.json"}),
        on_copies({"eval", "--logits", "./d/../m/model.safetensors"}),
        on_copies({"eval", "--logits", "r.npy", "--export", "r.npy"}),
        on_copies({"eval", "--export", "old.study"}), on_copies({"eval", "--checkpoint", "d/labels.csv"}),
        on_copies({"sweep", "--csv", "r.csv", "--checkpoint", "./r.csv"}),
        on_copies({"vulnerability", "--csv", "d/test-labels-idx1-ubyte.gz"}),
        on_copies({"tune", "--out", "m/config.json"}),
        on_copies({"tune", "--out", "t.json", "--study", "m/preprocessor_config.json"}),
        on_copies({"tune", "--out", "t.json", "--study", "t.json"}), on_copies({"paper", "--out", "report"}),
        Words{"merge", "shard.json", "--csv", "link.csv"},
        Words{"numerics", "--csv", "r.csv", "--samples", "r.csv"},
        Words{"numerics", "--csv", "r", "--reproducers", "r"}}) {
    SCOPED_TRACE(testing::PrintToString(words));
    expect_refusal(words, "is also", inside);
  }
  expect_refusal(on_copies({"eval", "--method", "none", "--export", "r.h"}), "would list no layer", inside);
  EXPECT_EQ(contents(), before);
  expect_refusal(on_copies({"sweep", "--csv", "r.csv"}), "standard output", inside + " exec >r.csv;");
}

TEST_F(Files, OutputsMayLieBesideTheModelAndDataAndBeWrittenAgain) {
  for (int round = 0; round < 2; ++round) {
    for (const Words& words : {Words{"eval", "--export", "m/result.json", "--logits", "d/logits.npy"},
                               Words{"eval", "--export", "m/result.csv"},
                               Words{"sweep", "--ber", "1e-8", "--methods", "none", "--csv", "d/sweep.csv"},
                               Words{"vulnerability", "--bits", "30", "--csv", "m/bits.csv"},
                               Words{"paper", "--out", "m", "--tune", "never", "--ber", "1e-8", "--figures",
                                     "3", "--format", "fp32"}}) {
      const Outcome outcome = run_abft(on_copies(words), inside);
      EXPECT_EQ(outcome.status, 0) << outcome.err;
    }
  }
}

}  // namespace
}  // namespace abft::test
