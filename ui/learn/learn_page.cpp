#include "ui/learn/learn_page.h"

#include <QAction>
#include <QApplication>
#include <QGridLayout>
#include <QScreen>

#include "ui/learn/arithmetic.h"
#include "ui/learn/bit_strip.h"
#include "ui/learn/matrix_table.h"
#include "ui/text.h"
#include "ui/widgets.h"
#include "ui/window/file_dialogs.h"

namespace abft {
namespace {

constexpr const char* kLessonFilter = "Lessons (*.lesson)";

QWidget* titled(const QString& title, QWidget* body) {
  auto* heading = new QLabel("<b>" + title + "</b>");
  heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return stacked(QBoxLayout::TopToBottom, {{heading, 0}, {body, 1}});
}

QPushButton* button(const QString& name, const QString& text, QObject* context,
                    const std::function<void()>& act) {
  auto* made = new QPushButton(text);
  made->setObjectName(name);
  QObject::connect(made, &QPushButton::clicked, context, act);
  return made;
}

}  // namespace

LearnPage::LearnPage(Session& session)
    : session_(session),
      w_(new MatrixTable("w", "The matrix W")),
      x_(new MatrixTable("x", "The matrix X")),
      bits_(new BitStrip) {
  value_->setObjectName("value");
  QWidget* guide = make_guide();
  QWidget* steps = make_steps();
  operands_ = stacked(QBoxLayout::TopToBottom,
                      {{titled("W, with αW below", w_), 1}, {titled("X, with Xαᵀ beside it", x_), 1}});
  QWidget* matrices =
      stacked(QBoxLayout::LeftToRight, {{operands_, 4}, {make_side(false), 7}, {make_side(true), 7}});
  auto* row = new QHBoxLayout(this);
  row->setSpacing(16);
  row->addWidget(guide, 1);
  row->addWidget(stacked(QBoxLayout::TopToBottom, {{steps, 0}, {matrices, 1}, {value_, 0}, {bits_, 0}}), 3);
  connect(bits_, &BitStrip::flipped, this, [this](int bit) {
    state_.board.flips[cell_] ^= 1U << bit;
    if (state_.board.flips[cell_] == 0) state_.board.flips.erase(cell_);
    state_.step = std::max(state_.step, Step::multiply);
    refresh();
  });
  start_lesson(0);
}

QWidget* LearnPage::make_guide() {
  for (const Lesson& lesson : lessons())
    lessons_->addItem(QString("%1. %2").arg(lessons_->count() + 1).arg(lesson.title));
  lessons_->setObjectName("lessons");
  lessons_->setAccessibleName("Lesson");
  lessons_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  connect(lessons_, &QComboBox::activated, this, &LearnPage::start_lesson);
  text_->setWordWrap(true);
  text_->setAlignment(Qt::AlignTop);
  text_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  onward_->setObjectName("onward");
  connect(onward_, &QPushButton::clicked, this, &LearnPage::network_wanted);
  QPushButton* save = button("save_lesson", "Save…", this, [this] {
    if (const auto path = ask_save_path(*this, "Save the lesson", "abft.lesson", kLessonFilter))
      session_.messages.attempt([&] {
        session_.files.outputs(SavedWork::Document::lesson).claim(*path);
        write_lesson(*path, state_);
      });
  });
  QPushButton* open = button("open_lesson", "Open…", this, [this] {
    if (const auto path = ask_open_path(*this, "Open a lesson", {}, kLessonFilter)) open_lesson(*path);
  });
  QPushButton* present = button("present", "Present", this, [this] { Q_EMIT presentation_wanted(); });
  present->setToolTip("Full screen, in large type (F5)");
  QWidget* files = stacked(QBoxLayout::LeftToRight, {{save, 1}, {open, 1}, {present, 1}});
  return stacked(QBoxLayout::TopToBottom,
                 {{lessons_, 0}, {text_, 1}, {onward_, 0}, {make_controls(), 0}, {files, 0}});
}

QWidget* LearnPage::make_controls() {
  auto* controls = new QWidget;
  auto* grid = new QGridLayout(controls);
  grid->setContentsMargins({});
  size_->setRange(Board::kSmallest, Board::kLargest);
  block_->setRange(0, Board::kLargest);
  for (QDoubleSpinBox* threshold : {t1_, t2_}) {
    threshold->setRange(0, 9999);
    threshold->setStepType(QAbstractSpinBox::AdaptiveDecimalStepType);
  }
  const auto take = [this] {
    state_.board = {size_->value(), state_.board.flips, t1_->value(), t2_->value(), block_->value()};
    refresh();
  };
  int place = 0;
  const auto add = [&]<class Box>(const QString& title, Box* box, const QString& help) {
    box->setObjectName("learn_" + title.toLower());
    box->setAccessibleName(title);
    box->setToolTip(help);
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(box, &Box::valueChanged, this, take);
    const auto [row, pair] = std::div(place++, 2);
    grid->addWidget(new QLabel(title), row, 2 * pair);
    grid->addWidget(box, row, 2 * pair + 1);
    grid->setColumnStretch(2 * pair + 1, 1);
  };
  add("T1", t1_, "A sum of Y, or of a tile, that deviates by no more than this is left alone");
  add("T2", t2_, "A row or column is faulty where its sum deviates by more than this");
  add("Block", block_, help_for(Field::block));
  add("Size", size_, "Of the matrices");
  return controls;
}

QWidget* LearnPage::make_steps() {
  const auto move = [this](int way) {
    const int step = static_cast<int>(state_.step) + way;
    const int lesson = state_.lesson + way;
    if (step >= 0 && step < std::ssize(kStepNames)) {
      state_.step = static_cast<Step>(step);
      refresh();
    } else if (lesson >= 0 && lesson < std::ssize(lessons())) {
      start_lesson(lesson);
    }
  };
  QPushButton* back = button("back", "◂ Back", this, [move] { move(-1); });
  QPushButton* next = button("next", "Next ▸", this, [move] { move(1); });
  // What a presenter's remote sends.
  back->setShortcut(Qt::Key_PageUp);
  next->setShortcut(Qt::Key_PageDown);
  back->setToolTip("Page Up");
  next->setToolTip("Page Down. After the last step comes the next lesson.");
  QWidget* bar = stacked(QBoxLayout::LeftToRight, {{back, 0}});
  bar->setStyleSheet("QPushButton:checked { background: #0072B2; color: white; border: none; padding: 4px }");
  for (int step = 0; const QString name : kStepNames) {
    auto* choice = new QPushButton(name.front().toUpper() + name.mid(1));
    choice->setCheckable(true);
    steps_->addButton(choice, step++);
    bar->layout()->addWidget(choice);
  }
  bar->layout()->addWidget(next);
  connect(steps_, &QButtonGroup::idClicked, this, [this](int step) {
    state_.step = static_cast<Step>(step);
    refresh();
  });
  return bar;
}

QWidget* LearnPage::make_side(bool approximate) {
  const QString name = approximate ? "approximate" : "accurate";
  Side& side = sides_.at(approximate ? 1 : 0) = {new MatrixTable(name, "Y under " + name + " ABFT"),
                                                 new QLabel, new QLabel};
  side.account->setObjectName(name + "_account");
  side.counter->setObjectName(name + "_counter");
  for (QLabel* label : {side.account, side.counter}) {
    label->setWordWrap(true);
    label->setAlignment(Qt::AlignTop);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  }
  connect(side.table, &QTableWidget::currentCellChanged, this, [this](int row, int column) {
    if (std::min(row, column) < 0 || std::max(row, column) >= state_.board.size ||
        cell_ == Board::Cell{row, column})
      return;
    cell_ = {row, column};
    refresh();
  });
  return titled(approximate ? "Y, approximate ABFT" : "Y, accurate ABFT",
                stacked(QBoxLayout::TopToBottom, {{side.table, 1}, {side.account, 0}, {side.counter, 0}}));
}

void LearnPage::start_lesson(int lesson) { show_state({lesson, Step::encode, lessons()[lesson].board}); }

void LearnPage::open_lesson(const Path& path) {
  session_.messages.attempt([&] {
    show_state(read_lesson(path));
    session_.files.note_opened(SavedWork::Document::lesson, path);
  });
}

void LearnPage::show_state(const LessonState& state) {
  const auto set = [](auto* box, auto value) {
    const QSignalBlocker silent(box);
    box->setValue(value);
  };
  state_ = state;
  cell_ = state.board.flips.empty() ? Board::Cell() : state.board.flips.begin()->first;
  lessons_->setCurrentIndex(state.lesson);
  text_->setText(lessons()[state.lesson].text);
  onward_->setVisible(state.lesson + 1 == std::ssize(lessons()));
  set(size_, state.board.size);
  set(t1_, state.board.t1);
  set(t2_, state.board.t2);
  set(block_, state.board.block);
  refresh();
}

void LearnPage::set_large_type(bool large) {
  // As a style sheet, since the parts that have one of their own take no font from their parents.
  const int points =
      std::max(window()->screen()->size().height() / 56, qRound(1.4 * QApplication::font().pointSizeF()));
  setStyleSheet(
      large ? QString("QLabel, QAbstractButton, QComboBox, QAbstractSpinBox { font-size: %1pt }").arg(points)
            : "");
  large_type_ = large;
  ensurePolished();
  refresh();
}

void LearnPage::refresh() {
  const Board& board = state_.board;
  if (std::max(cell_.first, cell_.second) >= board.size) cell_ = {};
  steps_->button(static_cast<int>(state_.step))->setChecked(true);
  operands_->setVisible(!large_type_ || state_.step < Step::detect);  // Y needs the room by then.
  w_->show_operand(board, true);
  x_->show_operand(board, false);
  for (const bool approximate : {false, true}) {
    const Side& side = sides_.at(approximate ? 1 : 0);
    const WorkedBoard worked = work_through(board, approximate);
    const QSignalBlocker silent(side.table);
    side.table->show_product(board, worked.map, state_.step);
    side.table->setCurrentCell(cell_.first, cell_.second);
    side.account->setText(account_of(worked, state_.step));
    side.counter->setText(counter_text(worked, state_.step));
    // Two lines each, whatever the text, so that the two matrices stay level.
    for (QLabel* label : {side.account, side.counter})
      label->setFixedHeight(2 * label->fontMetrics().lineSpacing() + 2);
    const Index at = worked.map.at(cell_.first, cell_.second);
    const std::uint32_t flips = board.flips.contains(cell_) ? board.flips.at(cell_) : 0;
    bits_->show_value(worked.map.clean[at], flips);
    value_->setText(QString("Row %1, column %2 is %3%4. Click a bit to flip it.")
                        .arg(cell_.first + 1)
                        .arg(cell_.second + 1)
                        .arg(number_text(worked.map.clean[at]),
                             flips != 0 ? ", flipped to " + number_text(worked.map.faulty[at]) : ""));
  }
}

}  // namespace abft
