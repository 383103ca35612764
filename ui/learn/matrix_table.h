#pragma once

#include <QTableWidget>
#include <set>

#include "ui/learn/arithmetic.h"

// Draws the matrices of a lesson.
namespace abft {

// A matrix that fills its space, with sums beside and below it. Each cell knows how its number comes about.
class MatrixTable : public QTableWidget {
  Q_OBJECT

 public:
  explicit MatrixTable(const QString& name, const QString& accessible_name);

  void show_operand(const Board& board, bool is_w);

  // Y has a column of sums for each column of tiles, and a row for each row of them. Where those meet are the
  // tiles' own.
  void show_product(const Board& board, const ErrorMap& map, Step step);

  // For an exercise: nothing marks a flip. With `adds_up`, the sums are compared as in the locate step.
  void show_puzzle(const Board& board, const ErrorMap& map, const std::set<Board::Cell>& solved,
                   bool adds_up);

  const Derivation& derivation_at(Board::Cell cell) const {
    return derivations_.at(cell.first * columnCount() + cell.second);
  }
  std::optional<Board::Cell> first_flagged_sum() const;
  void light(const Tile& cells);
  bool looks_like(const MatrixTable& other) const;

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void set_size(int rows, int columns, int matrix_size);
  QTableWidgetItem& put(int row, int column, const QString& text, const Derivation& derivation,
                        const QColor& tint = Qt::transparent);
  void show_element(const Board& board, const ErrorMap& map, Step step, Board::Cell cell, bool suspect);
  void put_sum(Board::Cell place, const Board& board, const ErrorMap& map, const Tile& part,
               std::optional<bool> fails);
  void fit_font();

  std::vector<Derivation> derivations_;
};

}  // namespace abft
