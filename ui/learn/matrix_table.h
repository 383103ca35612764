#pragma once

#include <QTableWidget>

#include "engine/learn/lessons.h"

// Draws the matrices of a lesson.
namespace abft {

// A matrix that fills its space, with sums beside and below it. Hovering over a sum shows its arithmetic.
class MatrixTable : public QTableWidget {
  Q_OBJECT

 public:
  explicit MatrixTable(const QString& name, const QString& accessible_name);

  void show_operand(const Board& board, bool is_w);

  // Y has a column of sums for each column of tiles, and a row for each row of them. Where those meet are the
  // tiles' own.
  void show_product(const Board& board, const ErrorMap& map, Step step);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void set_size(int rows, int columns, int matrix_size);
  QTableWidgetItem& put(int row, int column, const QString& text, const QString& arithmetic,
                        const QColor& tint = Qt::transparent);
  void show_element(const Board& board, const ErrorMap& map, Step step, Board::Cell cell, bool suspect);
  void fit_font();
};

}  // namespace abft
