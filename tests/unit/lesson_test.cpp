#include "engine/learn/exercise.h"
#include "engine/learn/lesson_file.h"
#include "engine/run/setup.h"
#include "engine/run/telling_flip.h"
#include "tests/support/files.h"

namespace abft::test {
namespace {

TEST(LessonFile, OpensVersion1) {
  const Scratch scratch;
  for (const int number : {2, 9}) {
    const LessonState state = read_lesson(scratch.write(
        "a.lesson",
        R"({"version": 1, "lesson": )" + std::to_string(number) +
            R"(, "step": "locate", "size": 5, "t1": 0.5, "t2": 2.0, "block": 3, "flips": [{"row": 1, "column": 5, "bit": 31}]})"));
    EXPECT_EQ(state.step, static_cast<int>(Step::locate));
    EXPECT_EQ(state.lesson.activity, Activity::example);
    EXPECT_EQ(state.lesson.board, (Board{5, {{{0, 4}, 1U << 31}}, 0.5, 2, 3}));
    EXPECT_EQ(state.lesson.title, number == 2 ? lessons()[1].title : "Many errors");
  }
}

TEST(LessonFile, OpensVersion2AndSavesEveryLessonWhole) {
  const Scratch scratch;
  const Path sample = ABFT_TESTS_DIR "/unit/version-2.lesson";
  write_lesson(scratch.path("again.lesson"), read_lesson(sample));
  EXPECT_EQ(read_json(scratch.path("again.lesson")), read_json(sample));
  EXPECT_EQ(work_through(read_lesson(sample).lesson.board, false).map.repaired,
            (std::vector<float>{19, 22, 43, 50}));
  for (int number = 0; number < std::ssize(lessons()); ++number) {
    write_lesson(scratch.path("own.lesson"), LessonState::at_start_of(number));
    EXPECT_EQ(read_lesson(scratch.path("own.lesson")), LessonState::at_start_of(number));
  }
}

TEST(LessonFile, NamesWhatIsWrong) {
  const Scratch scratch;
  for (const auto& [keys, cause] :
       {std::pair{R"("qestion": "?")", "\"qestion\" is not a known key"},
        {R"("flips": [{"row": 1, "colum": 1, "bit": 3}])", "\"colum\" is not a known key"},
        {R"("w": [[1, 2], [3, 4]])", "both w and x"},
        {R"("W": [[1, 2], [3]])", "square"},
        {R"("w": [[0.1, 2], [3, 4]])", "multiples of 0.125"},
        {R"("hidden": true, "flips": [])", "at least one"},
        {R"("step": "guess")", "step"}}) {
    const std::string path = scratch.write("a.lesson", std::string(R"({"version": 2, )") + keys + '}');
    EXPECT_THAT([&] { read_lesson(path); }, refuses(cause));
  }
  EXPECT_THAT([&] { read_lesson(scratch.write("b.lesson", "{}")); }, refuses("is not a lesson"));
}

TEST(Exercise, HasOneAnswerWhichTheChecksumsGiveAway) {
  std::set<Board::Cell> cells;
  for (unsigned number = 0; number < 50; ++number) {
    const Board board = board_with_hidden_flip(number);
    const ErrorMap map = work_through(board, false).map;
    ASSERT_EQ(map.repaired, map.clean);
    for (int place = 0; place < 16; ++place) {
      const Board::Cell cell{place / 4, place % 4};
      EXPECT_EQ(mark_answer(board, cell, map.clean[place]).is_right, board.flips.contains(cell));
      EXPECT_FALSE(mark_answer(board, cell, map.faulty[place]).is_right);
    }
    cells.insert(board.flips.begin()->first);
  }
  EXPECT_GT(cells.size(), 8);
}

TEST(TellingFlip, ChangesARightAnswerAndIsRepaired) {
  for (const char* model : {"demo:cnn", "demo:vit"}) {
    const Subject subject = abft::Setup{{model}}.open({});
    const TellingFlip flip = find_telling_flip(subject).value_or(TellingFlip());
    EXPECT_EQ(flip.clean, subject.task->labels()[flip.sample]);
    EXPECT_NE(flip.faulty, flip.clean);
    EXPECT_NEAR(flip.repaired, flip.value, 1e-3 * flip.value);
  }
}

}  // namespace
}  // namespace abft::test
