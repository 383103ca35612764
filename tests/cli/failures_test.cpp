#include "engine/common/text.h"
#include "tests/cli/fixture.h"

namespace abft::test {
namespace {

TEST(Failures, AWriteThatFailsLeavesTheOldFile) {
  const Scratch scratch;
  const std::string kept = scratch.write("kept.json", "{}");
  const Scratch inputs;
  const std::string header("\0\0\x08\x03\0\0\0\1\0\0\0\x1c\0\0\0\x1c", 16);
  const std::string data = inputs.write("images-idx3-ubyte", header + std::string(784, 'x'));
  const Outcome outcome = run_abft({"eval", "--data", data, "--export", kept}, "trap '' XFSZ; ulimit -f 4;");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("kept.json: cannot be written"));
  EXPECT_THAT(outcome.out, HasSubstr("Accuracy"));
  EXPECT_EQ(read_text(kept, 1), "{}");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

TEST(Failures, OutputThatCannotBeWrittenIsAnError) {
  const Outcome outcome = run_abft({"eval", "--images", "8", "--json"}, "exec >/dev/full;");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("No space left"));
}

TEST(Failures, AnAbsentGpuIsNamed) {
  for (const char* command : {"eval", "numerics"})
    expect_refusal({command, "--device", "cuda"}, "--device", "CUDA_VISIBLE_DEVICES=");
}

TEST(Failures, AnOptionThatIsGivenTwiceIsRefused) {
  expect_refusal({"eval", "--ber", "1e-8", "--ber", "1e-7"}, "--ber: takes one value, but was given 2.");
}

TEST(Failures, DeepNestingIsRefused) {
  const Scratch scratch;
  const std::string deep = scratch.write("deep.json", "{\"layers\":" + std::string(1'000'000, '['));
  expect_refusal({"eval", "--config", deep}, "nest");
  expect_refusal({"merge", deep}, "nest");
}

TEST(Failures, AConfigForAnotherModelListsTheLayersThatDoNotMatch) {
  const Scratch scratch;
  const std::string config =
      scratch.write("c.json", R"({"layers": {"conv1": {"t1": 1}, "head": {"t1": 1}, "fc": {"t1": 2}}})");
  const Outcome outcome = run_abft({"eval", "--model", "demo:vit", "--config", config});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("\"conv1\""), HasSubstr("\"fc\"")));
}

}  // namespace
}  // namespace abft::test
