#include "ui/learn/worked_example.h"

#include "ui/learn/bit_strip.h"
#include "ui/text.h"
#include "ui/widgets.h"

namespace abft {
namespace {

QWidget* under(QLabel* title, QWidget* body) {
  title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return stacked(QBoxLayout::TopToBottom, {{title, 0}, {body, 1}});
}

// As high as so many lines, whatever its text, so that the matrices hold still.
class SteadyLabel final : public QLabel {
 public:
  SteadyLabel(const QString& name, int lines) : lines_(lines) {
    setObjectName(name);
    setTextFormat(Qt::PlainText);
    setWordWrap(true);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  }

  QSize sizeHint() const override { return {0, lines_ * fontMetrics().lineSpacing() + 4}; }
  QSize minimumSizeHint() const override { return sizeHint(); }
  int heightForWidth(int /*width*/) const override { return sizeHint().height(); }

 private:
  int lines_;
};

}  // namespace

WorkedExample::WorkedExample()
    : w_(new MatrixTable("w", "The matrix W")),
      x_(new MatrixTable("x", "The matrix X")),
      sides_{make_side("accurate"), make_side("approximate")},
      arithmetic_(new SteadyLabel("arithmetic", 2)),
      value_(plain_label()),
      bits_(new BitStrip) {
  value_->setObjectName("value");
  arithmetic_->setAlignment(Qt::AlignCenter);
  QWidget* operands = stacked(QBoxLayout::TopToBottom, {{under(heading("W, with αW below"), w_), 1},
                                                        {under(heading("X, with Xαᵀ beside it"), x_), 1}});
  QWidget* products =
      stacked(QBoxLayout::TopToBottom,
              {{stacked(QBoxLayout::LeftToRight, {{sides_[0].pane, 1}, {sides_[1].pane, 1}}), 1},
               {stacked(QBoxLayout::LeftToRight, {{sides_[0].account, 1}, {sides_[1].account, 1}}), 0}});
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->addWidget(stacked(QBoxLayout::LeftToRight, {{operands, 2}, {products, 7}}), 1);
  for (QWidget* part : std::initializer_list<QWidget*>{card(arithmetic_, 4), value_, bits_})
    column->addWidget(part);
  for (MatrixTable* table : {w_, x_, sides_[0].table, sides_[1].table}) follow(table);
  connect(bits_, &BitStrip::flipped, this, [this](int bit) { Q_EMIT flipped(element_, bit); });
}

WorkedExample::Side WorkedExample::make_side(const QString& name) {
  auto* table = new MatrixTable(name, "Y under " + name + " ABFT");
  QLabel* title = heading({});
  auto* account = new SteadyLabel(name + "_account", 3);
  account->setAlignment(Qt::AlignTop);
  return {table, title, under(title, table), account};
}

void WorkedExample::follow(MatrixTable* table) {
  connect(table, &QTableWidget::cellEntered, this,
          [this, table](int row, int column) { explain(*table, {row, column}); });
  connect(table, &QTableWidget::currentCellChanged, this, [this, table](int row, int column) {
    if (std::min(row, column) < 0) return;
    focus_ = {table, {row, column}};
    if (table != w_ && table != x_ && std::max(row, column) < board_.size) element_ = {row, column};
    show_step(board_, step_, false);
  });
}

void WorkedExample::explain(const MatrixTable& table, Board::Cell cell) {
  const Derivation& derivation = table.derivation_at(cell);
  arithmetic_->setText(derivation.arithmetic);
  w_->light(derivation.in_w);
  x_->light(derivation.in_x);
  for (const Side& side : sides_) side.table->light(side.table == &table ? derivation.in_y : Tile());
}

void WorkedExample::choose_first_focus() {
  MatrixTable* y = sides_[sides_[1].pane->isHidden() ? 0 : 1].table;
  if (step_ == Step::locate || step_ == Step::correct) {
    // Where approximate ABFT has stopped, only the other side has something to show.
    if (!y->first_flagged_sum()) y = sides_[0].table;
  }
  focus_ = {y, element_};
  if (step_ == Step::encode) focus_ = {w_, {board_.size, 0}};
  if (step_ == Step::detect || step_ == Step::locate)
    focus_.second = y->first_flagged_sum().value_or(Board::Cell{board_.size, board_.size});
}

void WorkedExample::show_step(const Board& board, Step step, bool starts_anew) {
  board_ = board;
  step_ = step;
  if (starts_anew && !board.flips.empty() && !board.flips.contains(element_))
    element_ = board.flips.begin()->first;
  if (std::max(element_.first, element_.second) >= board.size) element_ = {};
  w_->show_operand(board, true);
  x_->show_operand(board, false);
  for (const bool approximate : {false, true}) {
    const Side& side = sides_.at(approximate ? 1 : 0);
    const WorkedBoard worked = work_through(board, approximate);
    const QSignalBlocker silent(side.table);
    side.table->show_product(board, worked.map, step);
    side.account->setText((approximate ? "Approximate: " : "Accurate: ") + account_of(worked, step) + '\n' +
                          counter_text(worked, step));
    map_ = worked.map;
  }
  const bool are_same = sides_[0].table->looks_like(*sides_[1].table);
  const QString sums = step < Step::detect ? ". Shaded: its checksums"
                                           : ". Shaded: expected sums, and under them the actual ones";
  sides_[0].title->setText(are_same ? "Y, the same under both methods" + sums : "Y, accurate ABFT");
  sides_[1].title->setText("Y, approximate ABFT");
  sides_[1].pane->setVisible(!are_same);
  sides_[1].account->setVisible(step >= Step::detect);
  if (step < Step::detect) sides_[0].account->setText(sides_[0].account->text().section(": ", 1));

  auto& [table, cell] = focus_;
  if (are_same && table == sides_[1].table) table = sides_[0].table;
  if (starts_anew || !table || cell.first >= table->rowCount() || cell.second >= table->columnCount())
    choose_first_focus();
  for (MatrixTable* one : {w_, x_, sides_[0].table, sides_[1].table}) {
    const QSignalBlocker silent(one);
    one == table ? one->setCurrentCell(cell.first, cell.second)
                 : one->setCurrentCell(-1, -1, QItemSelectionModel::Clear);
  }
  explain(*table, cell);
  show_bits();
}

void WorkedExample::show_bits() {
  const Index at = map_.at(element_.first, element_.second);
  const std::uint32_t flips = board_.flips.contains(element_) ? board_.flips.at(element_) : 0;
  bits_->show_value(map_.clean[at], flips);
  value_->setText(QString("Row %1, column %2 of Y is %3%4. Click a bit to flip it.")
                      .arg(element_.first + 1)
                      .arg(element_.second + 1)
                      .arg(number_text(map_.clean[at]),
                           flips != 0 ? ", flipped to " + number_text(map_.faulty[at]) : ""));
}

}  // namespace abft
