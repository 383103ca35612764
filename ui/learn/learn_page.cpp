#include "ui/learn/learn_page.h"

#include "engine/common/text.h"
#include "engine/figure/cost_chart.h"
#include "engine/learn/exercise.h"
#include "ui/learn/exercise_view.h"
#include "ui/learn/picture_story.h"
#include "ui/learn/worked_example.h"
#include "ui/plots/legend.h"
#include "ui/text.h"
#include "ui/widgets.h"
#include "ui/window/file_dialogs.h"

namespace abft {
namespace {

constexpr const char* kLessonFilter = "Lessons (*.lesson)";

}  // namespace

LearnPage::LearnPage(Session& session)
    : session_(session),
      text_(plain_label()),
      question_(heading({})),
      step_text_(plain_label()),
      example_(new WorkedExample),
      exercise_(new ExerciseView),
      story_(new PictureStory(session)) {
  auto* costs = new FixedPlot(session, "cost_plot", "Cost of checks by size");
  costs->show_chart(cost_by_size_chart());
  // In the order of Activity.
  for (QWidget* view : std::initializer_list<QWidget*>{example_, with_legend({costs}), exercise_, story_})
    activities_->addWidget(view);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 8, 0, 4);
  row->setSpacing(14);
  row->addWidget(make_guide(), 1);
  row->addWidget(stacked(QBoxLayout::TopToBottom, {{make_steps(), 0}, {activities_, 1}}), 3);
  connect(example_, &WorkedExample::flipped, this, [this](Board::Cell cell, int bit) {
    std::map<Board::Cell, std::uint32_t>& flips = state_.lesson.board.flips;
    flips[cell] ^= 1U << bit;
    if (flips[cell] == 0) flips.erase(cell);
    const bool moves_on = state_.step == 0;
    state_.step = std::max(state_.step, static_cast<int>(Step::multiply));
    show_step(moves_on);
  });
  connect(exercise_, &ExerciseView::another_wanted, this, [this] {
    state_.lesson.board = board_with_hidden_flip(++exercises_posed_);
    show_state(state_);
  });
  set_large_type(false);
  show_state(LessonState::at_start_of(0));
}

QWidget* LearnPage::make_guide() {
  for (const Lesson& lesson : lessons())
    lessons_->addItem(QString("%1. %2").arg(lessons_->count() + 1).arg(qt(lesson.title)));
  lessons_->setObjectName("lessons");
  lessons_->setAccessibleName("Lesson");
  lessons_->setMaxVisibleItems(lessons_->count());
  lessons_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  connect(lessons_, &QComboBox::activated, this,
          [this](int number) { show_state(LessonState::at_start_of(number)); });
  text_->setObjectName("lesson_text");
  question_->setObjectName("question");
  step_text_->setObjectName("step_text");
  for (QLabel* label : {text_, question_, step_text_}) label->setWordWrap(true);
  auto* texts = new QScrollArea;
  texts->setAccessibleName("Text of the lesson");
  texts->setFrameShape(QFrame::NoFrame);
  texts->setWidgetResizable(true);
  texts->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Expanding);
  texts->setWidget(stacked(QBoxLayout::TopToBottom,
                           {{card(step_text_, 8), 0}, {text_, 0}, {question_, 0}, {new QWidget, 1}}));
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
  controls_ = make_controls();
  QWidget* guide =
      stacked(QBoxLayout::TopToBottom, {{lessons_, 0}, {texts, 1}, {onward_, 0}, {controls_, 0}, {files, 0}});
  guide->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  return guide;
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
    Board& board = state_.lesson.board;
    board = {size_->value(),  board.flips, t1_->value(), t2_->value(),
             block_->value(), board.own_w, board.own_x};
    show_step(false);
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

void LearnPage::move(int way) {
  const int step = state_.step + way;
  const int number = state_.number + way;
  if (step >= 0 && step < std::ssize(steps_of(state_.lesson.activity))) {
    state_.step = step;
    show_step(true);
  } else if (number >= 0 && number < std::ssize(lessons())) {
    show_state(LessonState::at_start_of(number));
  }
}

QWidget* LearnPage::make_steps() {
  QPushButton* back = button("back", "◂ Back", this, [this] { move(-1); });
  QPushButton* next = button("next", "Next ▸", this, [this] { move(1); });
  // What a presenter's remote sends.
  back->setShortcut(Qt::Key_PageUp);
  next->setShortcut(Qt::Key_PageDown);
  back->setToolTip("Page Up");
  next->setToolTip("Page Down. After the last step comes the next lesson.");
  QWidget* bar = stacked(QBoxLayout::LeftToRight, {{back, 0}});
  for (int step = 0; step < std::ssize(steps_of(Activity::example)); ++step) {
    auto* choice = new QPushButton;
    choice->setCheckable(true);
    steps_->addButton(choice, step);
    static_cast<QBoxLayout*>(bar->layout())->addWidget(choice, 1);
  }
  bar->layout()->addWidget(next);
  connect(steps_, &QButtonGroup::idClicked, this, [this](int step) {
    state_.step = step;
    show_step(true);
  });
  return bar;
}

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
  const Lesson& lesson = state_.lesson;
  const Lesson& built_in = lessons()[state_.number];
  lessons_->setPlaceholderText(qt(lesson.title));
  lessons_->setCurrentIndex(lesson.title == built_in.title ? state_.number : -1);
  text_->setText(qt(lesson.text));
  question_->setText(qt(lesson.question));
  onward_->setVisible(lesson.activity == Activity::picture);
  controls_->setVisible(lesson.activity == Activity::example);
  set(size_, lesson.board.size);
  set(t1_, lesson.board.t1);
  set(t2_, lesson.board.t2);
  set(block_, lesson.board.block);
  size_->setEnabled(lesson.board.own_w.empty());
  const std::span<const StepInfo> steps = steps_of(lesson.activity);
  for (std::size_t step = 0; QAbstractButton* choice : steps_->buttons()) {
    choice->setVisible(step < steps.size());
    choice->setText(qt(capitalised(steps[std::min(step++, steps.size() - 1)].name)));
  }
  activities_->setCurrentIndex(static_cast<int>(lesson.activity));
  if (lesson.activity == Activity::exercise) exercise_->pose(lesson.board, lesson.text == built_in.text);
  show_step(true);
}

void LearnPage::show_step(bool starts_anew) {
  const Lesson& lesson = state_.lesson;
  steps_->button(state_.step)->setChecked(true);
  step_text_->setText(steps_of(lesson.activity)[state_.step].text);
  if (lesson.activity == Activity::example)
    example_->show_step(lesson.board, static_cast<Step>(state_.step), starts_anew);
  if (lesson.activity == Activity::picture) story_->show_step(state_.step);
}

void LearnPage::set_large_type(bool large) {
  // As a style sheet, since the parts that have one of their own take no font from their parents.
  const double usual = QApplication::font().pointSizeF();
  const double points =
      large ? std::max(window()->screen()->size().height() / 58.0, 1.4 * usual) : 1.1 * usual;
  setStyleSheet(
      QString(
          "QLabel, QAbstractButton, QComboBox, QAbstractSpinBox, QLineEdit, #cost_plot { font-size: %1pt }"
          "#arithmetic, QLabel[large=\"true\"] { font-size: %2pt }")
          .arg(points)
          .arg((large ? 1.15 : 1.4) * points));
}

}  // namespace abft
