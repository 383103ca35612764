#include "engine/run/inspection.h"

#include "engine/learn/lessons.h"
#include "engine/results/window_study.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

Count count_of(const ErrorMap& map, Fate fate) {
  Count count = 0;
  for (int place = 0; place < map.rows * map.columns; ++place)
    count += map.fate(place / map.columns, place % map.columns) == fate ? 1 : 0;
  return count;
}

Count faulty_lines_of(const ErrorMap& map) {
  Count lines = 0;
  for (const Tile& tile : map.searched_tiles()) lines += map.faulty_lines(tile).size();
  return lines;
}

TEST(Inspection, RepeatsEachMistakeAndShowsWhatTheProtectorCounted) {
  for (const char* model : {"demo:cnn", "demo:vit"}) {
    const Subject subject = abft::Setup{{model}}.open({});
    const Config config{1,
                        {.ber = 5e-6, .t1 = {3, true}, .t2 = {3, true}, .format = NumberFormat::fixed(8, 8)}};
    Evaluator evaluator(subject, {5, 40, 2});
    const Result result = evaluator.advance(std::vector<Request>{{config, true}}, 40).front();
    EXPECT_EQ(result.mistakes.size(), std::lround(80 * (1 - result.measures[Role::quality].value)));
    ASSERT_GT(result.mistakes.size(), 5);
    for (const Prediction& mistake : result.mistakes) {
      EXPECT_EQ(mistake.truth, subject.task->labels()[mistake.sample]);
      const Inspection found = inspect(subject, config, mistake, 1);
      EXPECT_EQ(found.prediction, mistake.faulty);
      EXPECT_EQ(faulty_lines_of(found.map), found.tally.faulty_lines);
      EXPECT_EQ(count_of(found.map, Fate::replaced), found.tally.zeroed);
      EXPECT_LE(count_of(found.map, Fate::corrected), found.tally.corrected);  // A repair may change nothing.
    }
  }
}

TEST(Inspection, RepeatsMistakesUnderEverySiteAndMethod) {
  const Subject subject = abft::Setup{{"demo:vit"}}.open({});
  Evaluator evaluator(subject, {.samples = 24});
  for (const char* site : {"operations", "weights", "inputs"}) {
    for (const Method method : {Method::tmr, Method::guarded}) {
      const Config config =
          Config{.defaults = {method, 1e-3}}.with_all(Field::site, site).with_all(Field::format, "int8");
      const Result result = evaluator.advance(std::vector<Request>{{config, true}}, 24).front();
      ASSERT_FALSE(result.mistakes.empty());
      EXPECT_EQ(inspect(subject, config, result.mistakes.back(), 2).prediction, result.mistakes.back().faulty)
          << site;
    }
  }
}

TEST(Inspection, ShowsPoisonedGemmsAndFalseAlarmsAsTheProtectorSawThem) {
  const Config poisoning{.defaults = {Method::accurate, 1e-6}};
  const Config faulty_checks = Config{.defaults = {Method::block_accurate, 1e-5}}
                                   .with_all(Field::checks, "faulty")
                                   .with_all(Field::site, "outputs");
  for (const Device device : {Device::cpu, Device::cuda_sim}) {
    const Subject subject = abft::Setup{.device = device}.open({});
    const Inspection late = inspect(subject, poisoning, {}, 5);
    ASSERT_EQ(late.tally.poisoned, 1);
    EXPECT_EQ(late.map.verdict(), Verdict::poisoned);
    EXPECT_TRUE(late.map.searched_tiles().empty());

    const Inspection early = inspect(subject, faulty_checks, {}, 0);
    EXPECT_GT(early.tally.faulty_lines, 0);
    EXPECT_EQ(faulty_lines_of(early.map), early.tally.faulty_lines);
  }
}

TEST(Lessons, EachShowsWhatItsTextSays) {
  struct Outcome {
    Count alarms, corrected, zeroed, missed;
    bool operator==(const Outcome&) const = default;
  };
  const std::vector<std::array<Outcome, 2>> expected{
      {{{1, 1, 0, 0}, {1, 1, 0, 0}}}, {{{1, 1, 0, 0}, {0, 0, 0, 1}}}, {{{1, 2, 0, 0}, {1, 2, 0, 0}}},
      {{{1, 0, 0, 2}, {1, 1, 0, 1}}}, {{{1, 0, 0, 2}, {1, 0, 4, 0}}}, {{{1, 0, 0, 2}, {1, 2, 0, 0}}},
      {{{0, 0, 0, 2}, {0, 0, 0, 2}}}, {{{1, 1, 0, 0}, {1, 1, 0, 0}}}};
  for (std::size_t lesson = 0; lesson < expected.size(); ++lesson) {
    for (const bool approximate : {false, true}) {
      const auto [map, tally, cost] = work_through(lessons()[lesson].board, approximate);
      const Outcome& wanted = expected[lesson].at(approximate ? 1 : 0);
      EXPECT_EQ((Outcome{tally.alarms, tally.corrected, tally.zeroed, count_of(map, Fate::missed)}), wanted)
          << lesson;
      EXPECT_EQ(map.repaired == map.clean, wanted.zeroed + wanted.missed == 0) << lesson;
      EXPECT_EQ(faulty_lines_of(map), tally.faulty_lines) << lesson;
    }
  }
  EXPECT_EQ(work_through(lessons()[0].board, false).map.faulty[6], 80);
  EXPECT_EQ(work_through(lessons()[1].board, false).map.faulty[6], 5.25);
  EXPECT_TRUE(std::isnan(work_through(lessons()[7].board, false).map.faulty[15]));
}

TEST(WindowStudy, OpensVersion1Whole) {
  const Scratch scratch;
  const Path saved = ABFT_TESTS_DIR "/unit/explore-version-1.study";
  const WindowStudy window_study = read_window_study(saved);
  EXPECT_EQ(window_study.pins.size(), 1);
  write_window_study(scratch.path("again.study"), window_study);
  for (const Json& change : Json::diff(read_json(saved), read_json(scratch.path("again.study"))))
    EXPECT_TRUE(change["op"] == "add" || change["path"] == "/version") << change;
  EXPECT_THAT([] { read_window_study(ABFT_TESTS_DIR "/unit/version-1.study"); }, refuses("kind \"tune\""));
}

}  // namespace
}  // namespace abft::test
