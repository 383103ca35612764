#include "engine/learn/exercise.h"

#include <fmt/format.h>

#include <random>

#include "engine/common/text.h"

namespace abft {

Board board_with_hidden_flip(unsigned number) {
  constexpr std::array kBits{21, 22, 23, 31};
  constexpr double kLargestValue = 12;
  std::mt19937 random(number);
  Board board;
  const auto below = [&](std::size_t count) { return static_cast<int>(random() % count); };
  while (true) {
    const Board::Cell cell{below(board.size), below(board.size)};
    board.flips = {{cell, 1U << kBits.at(below(kBits.size()))}};
    const ErrorMap map = work_through(board, false).map;
    const Index at = map.at(cell.first, cell.second);
    if (std::abs(map.faulty[at]) <= kLargestValue && std::abs(map.faulty[at] - map.clean[at]) >= 1)
      return board;
  }
}

Marking mark_answer(const Board& board, Board::Cell cell, double value) {
  const auto [row, column] = cell;
  const ErrorMap map = work_through(board, false).map;
  const float clean = map.clean[map.at(row, column)];
  if (map.faulty[map.at(row, column)] == clean) {
    const bool row_holds = deviation_of(map, {{row, row + 1}, {0, board.size}}) == 0;
    const bool column_holds = deviation_of(map, {{0, board.size}, {column, column + 1}}) == 0;
    if (!row_holds && !column_holds)
      return {false, "That element is right, though its row and its column are both off."};
    return {false, fmt::format("That element is right: {} {} adds up to its checksum.",
                               row_holds ? "row" : "column", 1 + (row_holds ? row : column))};
  }
  if (value != clean)
    return {false,
            "That is the element, but not its value. Take a checksum of its row or column, minus the other "
            "elements there."};
  return {true, fmt::format("Right. A flip had turned {} into {}.", exact_text(clean),
                            rounded_text(map.faulty[map.at(row, column)], 6))};
}

}  // namespace abft
