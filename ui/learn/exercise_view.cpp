#include "ui/learn/exercise_view.h"

#include "engine/common/text.h"
#include "engine/learn/exercise.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {

ExerciseView::ExerciseView()
    : remark_(heading({})),
      another_(button("another", "Another one", this, [this] { Q_EMIT another_wanted(); })) {
  answer_->setObjectName("student_answer");
  answer_->setAccessibleName("What the chosen element should be");
  adds_up_->setObjectName("adds_up");
  remark_->setObjectName("remark");
  remark_->setWordWrap(true);
  QPushButton* check = button("check_answer", "Check", this, [this] { this->check(); });
  check->setProperty("primary", true);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->addWidget(y_, 1);
  column->addWidget(stacked(QBoxLayout::LeftToRight, {{plain_label("The chosen element should be"), 0},
                                                      {answer_, 1},
                                                      {check, 0},
                                                      {new QWidget, 1},
                                                      {adds_up_, 0},
                                                      {another_, 0}}));
  column->addWidget(card(remark_, 10));
  connect(answer_, &QLineEdit::returnPressed, this, &ExerciseView::check);
  connect(adds_up_, &QCheckBox::toggled, this, &ExerciseView::show_puzzle);
  for (const auto signal : {&QTableWidget::cellClicked, &QTableWidget::cellActivated})
    connect(y_, signal, answer_, qOverload<>(&QWidget::setFocus));
}

void ExerciseView::pose(const Board& board, bool has_others) {
  board_ = board;
  solved_.clear();
  answer_->clear();
  another_->setVisible(has_others);
  remark_->setText("Your answer is checked here.");
  show_puzzle();
  y_->setCurrentCell(-1, -1, QItemSelectionModel::Clear);
}

void ExerciseView::show_puzzle() {
  y_->show_puzzle(board_, work_through(board_, false).map, solved_, adds_up_->isChecked());
}

void ExerciseView::check() {
  const Board::Cell cell{y_->currentRow(), y_->currentColumn()};
  if (std::min(cell.first, cell.second) < 0 || std::max(cell.first, cell.second) >= board_.size)
    return remark_->setText("First click the element of Y that you think is wrong.");
  const std::optional<double> value =
      to_number(answer_->text().trimmed().replace(',', '.').replace("−", "-").toStdString());
  if (!value) return remark_->setText("Type a number, such as -2.5.");
  const Marking marking = mark_answer(board_, cell, *value);
  if (marking.is_right) solved_.insert(cell);
  const bool has_more = std::ranges::any_of(board_.flips, [&](const auto& flip) {
    return !solved_.contains(flip.first) &&
           mark_answer(board_, flip.first, board_.checksum(tile_of(flip.first))).is_right;
  });
  remark_->setText(qt(marking.remark) +
                   (marking.is_right && has_more ? " Another element is wrong too." : ""));
  show_puzzle();
}

}  // namespace abft
