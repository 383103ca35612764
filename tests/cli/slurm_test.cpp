#include "engine/common/text.h"
#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

// Runs a copy of the script at once, with none of the submitter's variables, as SBATCH_EXPORT=NONE does. Only
// the submitter finds sbatch, so a job that submits again fails.
constexpr const char* kSbatch = R"script(#!/bin/bash
last=0
while [[ $1 == --* ]]; do
  case $1 in
    --parsable | --requeue) shift ;;
    --array) last=${2#0-}; shift 2 ;;
    *) shift 2 ;;
  esac
done
echo job >>submitted
cp "$1" spooled
for task in $(seq 0 "$last"); do
  env -i PATH=/usr/bin:/bin SLURM_ARRAY_TASK_ID="$task" SLURM_CPUS_PER_TASK=1 bash spooled "${@:2}" >&2
done
echo "7;cluster"
)script";

TEST(Slurm, TheScriptSubmitsTwoJobsThatNeedNoVariables) {
  const Scratch scratch;
  std::filesystem::permissions(scratch.write("bin/sbatch", kSbatch), std::filesystem::perms::owner_all);
  const std::string programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const auto submit = [&](const std::string& words) {
    return run_shell("cd " + shell_word(scratch.path()) + " && SBATCH_EXPORT=NONE ABFT=abft PATH=" +
                     shell_word(scratch.path("bin") + ':' + programs) + ":$PATH " +
                     shell_word(ABFT_TESTS_DIR "/../examples/slurm/sweep.sh") + ' ' + words);
  };
  const Outcome outcome = submit("2 'my run' --images 32 --ber 1e-6 --methods none");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(read_text(scratch.path("submitted"), 1), "job\njob\n");
  EXPECT_EQ(read_json(scratch.path("my run/merged.json"))["points"][0]["images"], 32);
  EXPECT_THAT(submit("2 'my run' --images 16").err, HasSubstr("other options"));
  EXPECT_EQ(submit("two elsewhere").status, 2);
}

}  // namespace
}  // namespace abft::test
