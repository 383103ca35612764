#include "engine/learn/lessons.h"

#include "engine/common/error.h"
#include "engine/common/json.h"
#include "engine/common/text.h"
#include "engine/config/values.h"

namespace abft {
namespace {

constexpr int kVersion = 1;
constexpr std::uint32_t kSign = 1U << 31;
constexpr std::uint32_t kTopOfExponent = 1U << 30;
constexpr std::uint32_t kTimes16 = 1U << 25;  // For values from 2 to 32.
constexpr std::uint32_t kQuarter = 1U << 19;  // For values from 4 to 8.

LessonState state_in(const Json& json) {
  if (json.at("version") != kVersion) throw InputError("is from a later release. Update ABFT Explorer.");
  const auto number = [](const Json& value, int lowest, int highest) {
    return static_cast<int>(parse_whole_number(value.dump(), lowest, highest));
  };
  const auto* step = std::ranges::find(kStepNames, lower_case(json.at("step").get<std::string>()));
  if (step == kStepNames.end())
    throw InputError("step: is not known. Give encode, multiply, detect, locate or correct.");
  LessonState state{number(json.at("lesson"), 1, static_cast<int>(lessons().size())) - 1,
                    static_cast<Step>(step - kStepNames.begin()),
                    {number(json.at("size"), Board::kSmallest, Board::kLargest),
                     {},
                     parse_threshold(json.at("t1").dump()).value,
                     parse_threshold(json.at("t2").dump()).value,
                     number(json.at("block"), 0, Board::kLargest)}};
  for (const Json& flip : json.at("flips")) {
    state.board.flips[{number(flip.at("row"), 1, Board::kLargest) - 1,
                       number(flip.at("column"), 1, Board::kLargest) - 1}] |=
        1U << number(flip.at("bit"), 0, 31);
  }
  return state;
}

}  // namespace

std::span<const Lesson> lessons() {
  static const std::array kLessons{
      Lesson{"One error",
             "A flipped exponent bit turns 5 into 80. Step forward: the sum of Y gives the error away, one "
             "row and one "
             "column point to it, and a checksum brings the 5 back.\n\nThen click any cell and flip a bit of "
             "your own.",
             {.flips = {{{1, 2}, kTimes16}}}},
      Lesson{"A harmless error is skipped",
             "A mantissa bit turns 5 into 5.25, which no network would notice. Accurate ABFT pays for the "
             "whole search "
             "all the same. Approximate ABFT stops, as the deviation is under T1.\n\nCompare the counters, "
             "then lower T1 to 0.1.",
             {.flips = {{{1, 2}, kQuarter}}}},
      Lesson{"Two errors in a row",
             "Two errors share a row, so its checksum cannot tell them apart. But each is alone in its "
             "column, and is "
             "rebuilt from that column's checksum.",
             {.flips = {{{1, 0}, kSign}, {{1, 2}, kTimes16}}}},
      Lesson{"T2 makes a pair correctable",
             "A large and a small error flag two rows and two columns: four suspects, and accurate ABFT has "
             "to give up. "
             "With T2 above the small one, a single suspect is left, and the large error goes.\n\nLower T2 "
             "to 0.1 and see.",
             {.flips = {{{1, 2}, kTimes16}, {{2, 3}, kQuarter}}}},
      Lesson{"Zeroing",
             "Two large errors leave four suspects under any sensible T2. Accurate ABFT lets them through. "
             "Approximate "
             "ABFT sets all four to zero: still wrong, but by far less, rather like dropout.",
             {.flips = {{{1, 2}, kTimes16}, {{2, 3}, kTimes16}}}},
      Lesson{"Blocks",
             "With blocks, each tile has a test of its own. These two errors fall in different tiles, so "
             "each is alone "
             "and is corrected, and the clean tiles are not searched.\n\nSet the block size to 0, and then "
             "to 2.",
             {.size = 8, .flips = {{{1, 2}, kTimes16}, {{5, 4}, kTimes16}}, .block = 4}},
      Lesson{"Errors that cancel",
             "Two flipped signs add 11 and take 11 away. The sum of Y is right, so neither method notices, "
             "at any "
             "threshold. That is a limit of checksums themselves.",
             {.flips = {{{1, 1}, kSign}, {{1, 3}, kSign}}}},
      Lesson{"NaN",
             "The top exponent bit turns 1.5 into NaN, and every sum with it. NaN is not greater than T1, so "
             "the test "
             "has to ask \"is it at most T1?\". The repair cannot add the deviation back either: it takes "
             "the checksum "
             "minus the other elements.",
             {.flips = {{{3, 3}, kTopOfExponent}}}},
      Lesson{"The real network",
             "A network runs such products, thousands of times larger, for every image, and the flips fall "
             "at random. "
             "Go on to the Explore page, raise the BER until accuracy falls, and win it back with T1, T2 and "
             "the block size.",
             {.size = 8,
              .flips = {{{1, 2}, kTimes16}, {{2, 6}, kQuarter}, {{5, 4}, kTimes16}, {{6, 7}, kTimes16}},
              .block = 4}}};
  return kLessons;
}

void write_lesson(const Path& path, const LessonState& state) {
  const Board& board = state.board;
  OrderedJson json{{"version", kVersion},
                   {"lesson", state.lesson + 1},
                   {"step", kStepNames.at(static_cast<std::size_t>(state.step))},
                   {"size", board.size},
                   {"t1", board.t1},
                   {"t2", board.t2},
                   {"block", board.block},
                   {"flips", OrderedJson::array()}};
  for (const auto& [cell, mask] : board.flips) {
    for (int bit = 0; bit < 32; ++bit) {
      if ((mask >> bit & 1U) != 0)
        json["flips"].push_back({{"row", cell.first + 1}, {"column", cell.second + 1}, {"bit", bit}});
    }
  }
  write_file(path, json_text(json));
}

LessonState read_lesson(const Path& path) {
  return within(path, [&] {
    try {
      return state_in(read_json(path));
    } catch (const Json::exception& error) {
      throw InputError("is not a lesson: " + cause_of(error) + ". Give one that the Learn page saved.");
    }
  });
}

}  // namespace abft
