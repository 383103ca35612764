#include "ui/learn/arithmetic.h"

#include <QStringList>

#include "engine/common/text.h"
#include "ui/text.h"

namespace abft {
namespace {

QString term(double value) { return value < 0 ? '(' + number_text(value) + ')' : number_text(value); }

QStringList terms_in(const ErrorMap& map, const Tile& part, Board::Cell except = {-1, -1}) {
  QStringList terms;
  for (int row = part.rows.begin; row < part.rows.end; ++row) {
    for (int column = part.columns.begin; column < part.columns.end; ++column) {
      if (Board::Cell{row, column} != except) terms << term(map.faulty[map.at(row, column)]);
    }
  }
  return terms;
}

bool holds(const Tile& tile, Board::Cell cell) {
  return cell.first >= tile.rows.begin && cell.first < tile.rows.end && cell.second >= tile.columns.begin &&
         cell.second < tile.columns.end;
}

}  // namespace

QString number_text(double value) {
  return std::isnan(value)   ? "NaN"
         : std::isinf(value) ? (value > 0 ? "Inf" : "-Inf")
                             : qt(rounded_text(value, std::abs(value) < 1e4 ? 4 : 2));
}

QString checksum_text(const Board& board, const Tile& part) {
  QStringList products;
  for (int k = 0; k < board.size; ++k)
    products << term(Board::w_sum(part.rows, k)) + "×" + term(Board::x_sum(k, part.columns));
  return QString("%1 · %2 = %3 = %4")
      .arg(part.rows.size() > 1 ? "αW" : "row of W", part.columns.size() > 1 ? "Xαᵀ" : "column of X",
           products.join(" + "), number_text(board.checksum(part)));
}

QString deviation_text(const Board& board, const ErrorMap& map, const Tile& part) {
  return "Checksum: " + checksum_text(board, part) + "\nSum of Y: " + terms_in(map, part).join(" + ") +
         "\nThey are " + number_text(deviation_of(map, part)) + " apart.";
}

QString repair_text(const Board& board, const ErrorMap& map, Board::Cell cell) {
  const auto [row, column] = cell;
  const Fate fate = map.fate(row, column);
  if (fate == Fate::replaced) return "A suspect among several rows and columns, so it is set to 0.";
  if (fate != Fate::corrected) return fate == Fate::missed ? "The error stays." : "";
  const std::vector<Tile> tiles = map.searched_tiles();
  const Tile& tile = *std::ranges::find_if(tiles, [&](const Tile& one) { return holds(one, cell); });
  const auto is_row = [&](const Tile& line) { return line.columns.size() > 1 || tile.columns.size() == 1; };
  const bool from_column = tile.rows.size() == 1 || tile.columns.size() == 1 ||
                           std::ranges::count_if(map.faulty_lines(tile), is_row) == 1;
  const Tile line = from_column && tile.columns.size() > 1 ? Tile{tile.rows, {column, column + 1}}
                                                           : Tile{{row, row + 1}, tile.columns};
  return QString("Its %1's checksum, minus the others: %2 − (%3) = %4")
      .arg(line.rows.size() > 1 ? "column" : "row", number_text(board.checksum(line)),
           terms_in(map, line, cell).join(" + "), number_text(map.repaired[map.at(row, column)]));
}

QString account_of(const WorkedBoard& worked, Step step) {
  const auto& [map, tally, cost] = worked;
  if (step == Step::encode) return "The sums of W and X say what Y has to add up to.";
  if (step == Step::multiply) return "Y = W · X. Bits may flip on the way.";
  const QString test = "MSD is " + number_text(deviation_of(map, map.whole())) + " and T1 is " +
                       number_text(map.protection.gemm_threshold);
  if (tally.alarms == 0) return test + ", so nothing more is done.";
  if (step == Step::detect)
    return test + ": alarm." +
           (tally.tiles_tested > 0
                ? QString(" %1 of %2 tiles fail.").arg(map.searched_tiles().size()).arg(tally.tiles_tested)
                : "");
  if (step == Step::locate)
    return QString("%1 rows and columns deviate by more than T2, which is %2.")
        .arg(tally.faulty_lines)
        .arg(number_text(map.protection.line_threshold));
  double largest = 0;
  for (std::size_t place = 0; place < map.clean.size(); ++place)
    raise_to(largest, static_cast<double>(map.repaired[place]) - map.clean[place]);
  return QString("%1 corrected, %2 zeroed, %3 given up. Largest error left: %4.")
      .arg(tally.corrected)
      .arg(tally.zeroed)
      .arg(tally.ignored)
      .arg(number_text(largest));
}

QString counter_text(const WorkedBoard& worked, Step step) {
  const Cost& cost = worked.cost;
  const int size = worked.map.rows;
  // Encoding sums X. The rest of detection comes after the product, and tiles are tested in the same step.
  const Cost tested = cost_of({.checked = 1, .tiles_tested = worked.tally.tiles_tested},
                              GemmShape::plain(size, size, size), 1);
  const double checks =
      step < Step::detect ? size * size : (step == Step::detect ? tested : cost).extra().total();
  return QString("Operations: %1 for the product, %2 for checks")
      .arg(step == Step::encode ? 0 : cost.gemm_operations)
      .arg(checks);
}

}  // namespace abft
