// Figures from the command line, and the sweeps that they are made of.
#include "engine/common/text.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

using testing::HasSubstr;

Outcome sweep(std::vector<std::string> words) {
  words.insert(words.begin(), {"sweep", "--images", "32", "--format", "q8.8"});
  return run_abft(words);
}

TEST(Plot, ASweepAgainstASettingGivesEvalsFigures) {
  const Json points = sweep({"--json", "--ber", "1e-6", "--methods", "none,approx", "--t1", "1sigma,4sigma"})
                          .json()["points"];
  ASSERT_EQ(points.size(), 3) << "A method without T1 runs once.";
  const Json alone = run_abft({"eval", "--json", "--images", "32", "--format", "q8.8", "--ber", "1e-6",
                               "--method", "approx", "--t1", "4sigma"})
                         .json();
  for (const char* key : {"t1", "accuracy", "overhead"}) EXPECT_EQ(points[2][key], alone[key]);
  EXPECT_THAT(sweep({"--methods", "block-approx", "--against", "block"}).out,
              testing::ContainsRegex("Block +Accuracy(.|\n)* 128 "));
}

TEST(Plot, WritesEachFormAndARowForEachPoint) {
  const Scratch scratch;
  const Outcome swept = sweep({"--json", "--ber", "1e-6", "--methods", "none,approx", "--t2",
                               "1sigma,2sigma,4sigma", "--plot", scratch.path("direct.svg")});
  const std::string results = scratch.write("a.json", swept.out);
  for (const char* name : {"a.svg", "a.pdf", "a.png", "a.csv"})
    ASSERT_EQ(run_abft({"plot", results, "--out", scratch.path(name)}).status, 0);
  EXPECT_EQ(read_text(scratch.path("a.svg"), 1), read_text(scratch.path("direct.svg"), 1));
  EXPECT_THAT(read_text(scratch.path("a.svg"), 1), HasSubstr("T2 of all layers (σ)"));
  EXPECT_EQ(InputFile(scratch.path("a.pdf")).head(4), "%PDF");
  EXPECT_EQ(InputFile(scratch.path("a.png")).head(4), "\x89PNG");
  const std::string csv = read_text(scratch.path("a.csv"), 1);
  EXPECT_EQ(std::ranges::count(csv, '\n'), 1 + 2 * 2 * 3);
  EXPECT_THAT(csv, HasSubstr("Overhead (%)," +
                             exact_text(100 * swept.json()["points"][3]["overhead"].get<double>())));
}

TEST(Plot, NamesStayTextAndBadInputCostsNoFile) {
  const Scratch scratch;
  const std::string by_ber = scratch.write("a.json", sweep({"--json", "--methods", "approx"}).out);
  const std::string by_block =
      scratch.write("b.json", sweep({"--json", "--methods", "block-approx", "--block", "4,8"}).out);
  const std::string out = scratch.path("out.pdf");
  EXPECT_EQ(run_abft({"plot", by_ber, by_ber, "--names", "<a&b>,\xff=1", "--out", out}).status, 0);
  const std::string written = InputFile(out).whole(1);
  for (const auto& [words, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{by_ber, by_block, "--out", out}, "share no axis"},
           {{by_ber, "--out", by_ber}, "input"},
           {{by_ber, "--out", scratch.path("out.gif")}, "ending"},
           {{by_ber, "--out", out, "--width", "5"}, "--width"},
           {{by_ber, "--out", out, "--show", "speed"}, "--show"},
           {{scratch.write("c.json", "{}"), "--out", out}, "holds no results"}}) {
    std::vector<std::string> command = words;
    command.insert(command.begin(), "plot");
    const Outcome outcome = run_abft(command);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_EQ(InputFile(out).whole(1), written);
}

}  // namespace
}  // namespace abft::test
