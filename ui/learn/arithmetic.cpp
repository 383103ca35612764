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

// The row or column that a corrected element was rebuilt from.
Tile line_that_rebuilt(const ErrorMap& map, Board::Cell cell) {
  const auto [row, column] = cell;
  const std::vector<Tile> tiles = map.searched_tiles();
  const Tile& tile = *std::ranges::find_if(tiles, [&](const Tile& one) { return holds(one, cell); });
  const auto is_row = [&](const Tile& line) { return line.columns.size() > 1 || tile.columns.size() == 1; };
  const bool from_column = tile.rows.size() == 1 || tile.columns.size() == 1 ||
                           std::ranges::count_if(map.faulty_lines(tile), is_row) == 1;
  return from_column && tile.columns.size() > 1 ? Tile{tile.rows, {column, column + 1}}
                                                : Tile{{row, row + 1}, tile.columns};
}

}  // namespace

QString number_text(double value) {
  return std::isnan(value)   ? "NaN"
         : std::isinf(value) ? (value > 0 ? "Inf" : "-Inf")
                             : qt(rounded_text(value, std::abs(value) < 1e4 ? 4 : 2));
}

Derivation operand_sum(const Board& board, bool of_w, int k) {
  const Span all{0, board.size};
  QStringList terms;
  for (int other = 0; other < board.size; ++other)
    terms << term(of_w ? board.w(other, k) : board.x(k, other));
  const QString sum =
      terms.join(" + ") + " = " + number_text(of_w ? board.w_sum(all, k) : board.x_sum(k, all));
  if (of_w) return {QString("αW, column %1:  %2").arg(k + 1).arg(sum), {all, {k, k + 1}}};
  return {QString("Xαᵀ, row %1:  %2").arg(k + 1).arg(sum), {}, {{k, k + 1}, all}};
}

Derivation checksum_of(const Board& board, const Tile& part) {
  const Span all{0, board.size};
  const auto lit = [&](Span span) {
    return span.size() == board.size ? Span{board.size, board.size + 1} : span;
  };
  QStringList products;
  for (int k = 0; k < board.size; ++k)
    products << term(board.w_sum(part.rows, k)) + "×" + term(board.x_sum(k, part.columns));
  return {QString("%1 · %2 = %3 = %4")
              .arg(part.rows.size() > 1 ? "αW" : "row of W", part.columns.size() > 1 ? "Xαᵀ" : "column of X",
                   products.join(" + "), number_text(board.checksum(part))),
          {lit(part.rows), all},
          {all, lit(part.columns)}};
}

Derivation deviation_from_checksum(const Board& board, const ErrorMap& map, const Tile& part) {
  constexpr qsizetype kMostTerms = 8;
  Derivation derived = checksum_of(board, part);
  QStringList terms = terms_in(map, part);
  if (terms.size() > kMostTerms) terms = terms.first(kMostTerms - 3) + QStringList{"…", terms.back()};
  const bool is_line = part.rows.size() == 1 || part.columns.size() == 1;
  derived.arithmetic = "Expected:  " + derived.arithmetic + "\nActual:  " + terms.join(" + ") + " = " +
                       number_text(actual_sum(map, part)) + (is_line ? ".  R/CSD = " : ".  MSD = ") +
                       number_text(deviation_of(map, part));
  derived.in_y = part;
  return derived;
}

Derivation element_at(const Board& board, const ErrorMap& map, Step step, Board::Cell cell) {
  const auto [row, column] = cell;
  const Index at = map.at(row, column);
  const Fate fate = map.fate(row, column);
  if (step == Step::correct && fate == Fate::corrected) {
    const Tile line = line_that_rebuilt(map, cell);
    return {QString("Its %1's checksum, minus the others:\n%2 − (%3) = %4")
                .arg(line.rows.size() > 1 ? "column" : "row", number_text(board.checksum(line)),
                     terms_in(map, line, cell).join(" + "), number_text(map.repaired[at])),
            {},
            {},
            line};
  }
  Derivation derived = checksum_of(board, tile_of(cell));
  if (step == Step::correct && fate == Fate::replaced) {
    derived.arithmetic += "\nA suspect among several rows and columns, so it is set to 0.";
  } else if (step > Step::encode && fate != Fate::untouched && !(map.faulty[at] == map.clean[at])) {
    derived.arithmetic += "\nA flip turns that into " + number_text(map.faulty[at]) +
                          (step == Step::correct ? ", and the error stays." : ".");
  }
  return derived;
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
