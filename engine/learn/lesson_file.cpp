#include "engine/learn/lesson_file.h"

#include <fmt/format.h>

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "engine/common/text.h"
#include "engine/config/json_object.h"
#include "engine/config/values.h"

namespace abft {
namespace {

constexpr int kVersion = 2;
constexpr int kLessonsOfVersion1 = 9;  // Its last was a board that led on to the real network.
constexpr std::size_t kLongestText = 4000;
constexpr double kLargestOperand = 64;
constexpr std::array kTexts{std::pair{"title", &Lesson::title}, std::pair{"text", &Lesson::text},
                            std::pair{"question", &Lesson::question}};

int number_in(const Json& value, int lowest, int highest) {
  return static_cast<int>(parse_whole_number(as_text(value), lowest, highest));
}

std::string text_in(const Json& value) {
  if (!value.is_string() || value.get_ref<const std::string&>().size() > kLongestText)
    throw InputError("has to be a text in quotes, of at most 4,000 bytes.");
  return value;
}

// Returns its size.
int read_matrix(const Json& rows, std::vector<float>& values) {
  const auto is_row = [&](const Json& row) { return row.is_array() && row.size() == rows.size(); };
  if (!rows.is_array() || rows.size() < Board::kSmallest || rows.size() > Board::kLargest ||
      !std::ranges::all_of(rows, is_row))
    throw InputError("has to be square, from 2×2 to 8×8. Give a list of rows, such as [[1, 2], [3, 4]].");
  for (const Json& row : rows) {
    for (const Json& cell : row) {
      const double value = cell.is_number() ? cell.get<double>() : NAN;
      if (!(std::abs(value) <= kLargestOperand) || std::fmod(value, 0.125) != 0)
        throw InputError("has " + in_quotes(cell.dump()) +
                         ". Use multiples of 0.125 from -64 to 64, so that every sum is exact.");
      values.push_back(static_cast<float>(value));
    }
  }
  return static_cast<int>(rows.size());
}

void read_flips(const Json& flips, Board& board) {
  if (!flips.is_array()) throw InputError("has to be a list.");
  board.flips.clear();
  for (const Json& flip : flips) {
    int row = 0;
    int column = 0;
    int bit = -1;
    read_object(flip, {{"row", [&](const Json& value) { row = number_in(value, 1, Board::kLargest); }},
                       {"column", [&](const Json& value) { column = number_in(value, 1, Board::kLargest); }},
                       {"bit", [&](const Json& value) { bit = number_in(value, 0, 31); }}});
    if (row == 0 || column == 0 || bit < 0)
      throw InputError("has an entry that lacks its row, column or bit.");
    board.flips[{row - 1, column - 1}] |= 1U << bit;
  }
}

int step_in(const std::string& name, Activity activity) {
  std::vector<std::string_view> names;
  std::ranges::transform(steps_of(activity), std::back_inserter(names), &StepInfo::name);
  return static_cast<int>(
      within("step", [&] { return place_of_name(name, names, "a step of this lesson"); }));
}

void check_board(const Lesson& lesson, std::pair<int, int> own_sizes) {
  const Board& board = lesson.board;
  if (own_sizes.first != own_sizes.second) throw InputError("needs both w and x, and of the same size.");
  if (own_sizes.first != 0 && own_sizes.first != board.size)
    throw InputError("size: is not that of w and x. Leave it out.");
  if (lesson.activity != Activity::exercise) return;
  const auto is_seen = [&](const auto& flip) {
    return std::max(flip.first.first, flip.first.second) < board.size;
  };
  const ErrorMap map = work_through(board, false).map;
  if (!std::ranges::all_of(board.flips, is_seen) || map.faulty == map.clean)
    throw InputError(
        "flips: an exercise needs at least one that changes a value, and all within the matrix.");
}

LessonState state_in(const Json& written) {
  require_object(written);
  Json json;
  for (const auto& item : written.items()) json[lower_case(trim(item.key()))] = item.value();
  if (!json.contains("version"))
    throw InputError("is not a lesson, as it has no version. Start from one that the Learn page saved.");
  const int version = within("version", [&] { return number_in(json["version"], 1, 1'000'000); });
  if (version > kVersion) throw InputError("is from a later release. Update ABFT Explorer.");
  const int count = version == 1 ? kLessonsOfVersion1 : static_cast<int>(lessons().size());
  const int number = within("lesson", [&] { return number_in(json.value("lesson", Json(1)), 1, count); });
  const bool is_former_last = version == 1 && number == kLessonsOfVersion1;
  LessonState state = LessonState::at_start_of(is_former_last ? 0 : number - 1);
  Lesson& lesson = state.lesson;
  Board& board = lesson.board;
  if (is_former_last)
    lesson = {"Many errors", "In a real network the flips fall at random, several to a product."};
  std::pair<int, int> own_sizes;
  std::optional<int> size;
  std::optional<std::string> step;
  const auto known = [](const Json& /*read_above*/) {};
  Readers readers{
      {"version", known},
      {"lesson", known},
      {"step", [&](const Json& value) { step = text_in(value); }},
      {"size", [&](const Json& value) { size = number_in(value, Board::kSmallest, Board::kLargest); }},
      {"t1", [&](const Json& value) { board.t1 = parse_threshold(value.dump()).value; }},
      {"t2", [&](const Json& value) { board.t2 = parse_threshold(value.dump()).value; }},
      {"block", [&](const Json& value) { board.block = number_in(value, 0, Board::kLargest); }},
      {"flips", [&](const Json& value) { read_flips(value, board); }},
      {"w", [&](const Json& value) { own_sizes.first = read_matrix(value, board.own_w); }},
      {"x", [&](const Json& value) { own_sizes.second = read_matrix(value, board.own_x); }},
      {"hidden", [&](const Json& value) {
         if (!value.is_boolean()) throw InputError("has to be true or false.");
         lesson.activity = value ? Activity::exercise : Activity::example;
       }}};
  for (const auto& text : kTexts)
    readers[text.first] = [&](const Json& value) { lesson.*text.second = text_in(value); };
  // The built-in text and flips speak of the built-in matrices.
  if (json.contains("w")) lesson = {"Your own lesson", "", {}, lesson.activity};
  read_object(written, readers);
  board.size = size.value_or(own_sizes.first > 0 ? own_sizes.first : board.size);
  check_board(lesson, own_sizes);
  if (step) state.step = step_in(*step, lesson.activity);
  return state;
}

OrderedJson rows_of(const std::vector<float>& values, int size) {
  OrderedJson rows = OrderedJson::array();
  for (auto row = values.begin(); row != values.end(); row += size)
    rows.push_back(std::vector(row, row + size));
  return rows;
}

}  // namespace

void write_lesson(const Path& path, const LessonState& state) {
  const Lesson& lesson = state.lesson;
  const Board& board = lesson.board;
  OrderedJson json{{"version", kVersion},
                   {"lesson", state.number + 1},
                   {"step", steps_of(lesson.activity)[state.step].name}};
  for (const auto& [key, text] : kTexts) json[key] = lesson.*text;
  if (lesson.activity == Activity::example || lesson.activity == Activity::exercise)
    json["hidden"] = lesson.activity == Activity::exercise;
  json.update({{"size", board.size},
               {"t1", board.t1},
               {"t2", board.t2},
               {"block", board.block},
               {"flips", OrderedJson::array()}});
  for (const auto& [cell, mask] : board.flips) {
    for (int bit = 0; bit < 32; ++bit) {
      if ((mask >> bit & 1U) != 0)
        json["flips"].push_back({{"row", cell.first + 1}, {"column", cell.second + 1}, {"bit", bit}});
    }
  }
  if (!board.own_w.empty())
    json.update({{"w", rows_of(board.own_w, board.size)}, {"x", rows_of(board.own_x, board.size)}});
  write_file(path, json_text(json));
}

LessonState read_lesson(const Path& path) {
  return within(path, [&] { return state_in(read_json(path)); });
}

}  // namespace abft
