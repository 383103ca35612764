#pragma once

#include <QLabel>

#include "ui/learn/matrix_table.h"

namespace abft {

class BitStrip;

// One step of accurate and approximate ABFT on a board. The number under the pointer or the cursor is worked
// out in large type, and the cells that it comes from light up.
class WorkedExample : public QWidget {
  Q_OBJECT

 public:
  WorkedExample();

  // A new lesson or step starts at the number that it is about.
  void show_step(const Board& board, Step step, bool starts_anew);

 Q_SIGNALS:
  void flipped(abft::Board::Cell cell, int bit);

 private:
  struct Side {
    MatrixTable* table;
    QLabel* title;
    QWidget* pane;
    QLabel* account;
  };

  Side make_side(const QString& name);
  void follow(MatrixTable* table);
  void choose_first_focus();
  void explain(const MatrixTable& table, Board::Cell cell);
  void show_bits();

  Board board_;
  Step step_ = Step::encode;
  ErrorMap map_;
  Board::Cell element_;  // Whose bits are on show.
  std::pair<MatrixTable*, Board::Cell> focus_;
  MatrixTable* w_;
  MatrixTable* x_;
  std::array<Side, 2> sides_;
  QLabel* arithmetic_;
  QLabel* value_;
  BitStrip* bits_;
};

}  // namespace abft
