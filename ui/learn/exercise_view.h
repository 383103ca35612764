#pragma once

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include "ui/learn/matrix_table.h"

namespace abft {

// A board whose flips are hidden. The student picks an element and says what it should be.
class ExerciseView : public QWidget {
  Q_OBJECT

 public:
  ExerciseView();

  void pose(const Board& board, bool has_others);

 Q_SIGNALS:
  void another_wanted();

 private:
  void check();
  void show_puzzle();

  Board board_;
  std::set<Board::Cell> solved_;
  MatrixTable* y_ = new MatrixTable("puzzle", "Y with a hidden error");
  QLineEdit* answer_ = new QLineEdit;
  QCheckBox* adds_up_ = new QCheckBox("Add up for me");
  QLabel* remark_;
  QPushButton* another_;
};

}  // namespace abft
